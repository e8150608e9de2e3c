"""Benchmarks. A workload measures any replicator from outside, through the databases alone.

site.py holds the servers and tables, and replicators/ what runs between them. compared.py has the
workloads that the peers run too, and trials.py those for Rowcast alone. results.py keeps the
figures, goals.py judges them, and report.py writes them into the page.
"""
