"""Ising networks of 0/1 variables, estimated by eLasso (van Borkulo et al. 2014)."""
