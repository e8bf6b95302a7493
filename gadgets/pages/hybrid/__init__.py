"""The hybrid page: continuous and discrete nodes together."""
