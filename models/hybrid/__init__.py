"""Networks of discrete and continuous nodes: exact answers where they exist, and sampled ones elsewhere."""
