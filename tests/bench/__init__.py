"""Benchmarks. A workload measures any replicator from outside, through the databases alone."""
