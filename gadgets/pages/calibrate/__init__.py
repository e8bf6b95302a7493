"""The calibrate page: parameters corrected by data, to accept node by node."""
