"""Measurements of Sortal beside its peers. Run one from the top of a clone: python -m benchmarks.speed.peers"""
