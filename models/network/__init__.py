"""Bayesian networks: the validated model, its tables, and the questions that it answers."""
