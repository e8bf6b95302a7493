"""A module or folder for each page."""
