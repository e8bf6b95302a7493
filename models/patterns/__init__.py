"""Response patterns, and whether their frequencies allow item response curves that do not cross."""
