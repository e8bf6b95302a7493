"""Ising networks."""
