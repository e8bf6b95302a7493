"""Distribution families, and the formulas that give their parameters."""
