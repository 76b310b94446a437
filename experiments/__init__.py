"""Benchmarks and reproductions. Run one with `python -m experiments.NAME`."""
