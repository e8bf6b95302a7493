"""Inference for many cases at once: scores, and what a design can achieve."""
