"""Timings of mrflib beside its peers: ``python -m benchmarks [NAME ...]``.

Each module here that defines ``cases()``, a generator of `harness.Case`, is one NAME.
"""
