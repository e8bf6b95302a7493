"""Item response curves and MIRT heatmaps."""
