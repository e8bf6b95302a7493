"""Sizes beyond which input is refused. docs/limits.md states them for users."""

FILE_BYTES = 64_000_000
NODES = 10_000
STATES = 200
TABLE_CELLS = 2_000_000
MODEL_CELLS = 20_000_000

# Exact inference: the largest intermediate table, and all of them together.
CLIQUE_CELLS = 10_000_000
INFERENCE_CELLS = 40_000_000

# Rows times states times parameters: the size of the Jacobian that a fit works on.
FIT_CELLS = 1_000_000
