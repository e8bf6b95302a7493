"""The network page: build a whole assessment and question it."""
