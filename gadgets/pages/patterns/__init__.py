"""Latent response-pattern diagrams."""
