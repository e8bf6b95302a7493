"""Speed, measured side by side with a peer in one run. `python -m benchmarks` runs them all."""
