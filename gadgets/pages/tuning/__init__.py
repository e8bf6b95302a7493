"""The four gadgets: one editor, and a small description of each."""
