"""A seeded simulation of false alarms and of power. Run `python -m benchmarks.simulation`."""
