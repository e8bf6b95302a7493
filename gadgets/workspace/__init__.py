"""Each browser's model and its history."""
