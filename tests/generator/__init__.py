"""Makes up a schema and a workload from a seed, and plays them as a case (tests/cases/README.md).

`datatypes` lists the types, `schema` builds tables from them, `writes` and `alterations` are the
things that can happen to those tables, and `run` puts them in a story.
"""
