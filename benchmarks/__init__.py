"""Timings, as ratios beside a peer in one run."""
