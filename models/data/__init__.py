"""The one reader of users' data: file → sheet → responses → 0/1 items or the states of nodes."""
