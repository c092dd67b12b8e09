"""Timings and simulations. `python -m benchmarks WMT24_FOLDER` reproduces docs/speed.md."""
