"""Parameters from responses, by EM: calibration of a network, and item response fits."""
