"""The score page: each case's posteriors, and what the design can achieve."""
