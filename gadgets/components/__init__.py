"""Pieces of a page, each written once."""
