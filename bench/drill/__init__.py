"""Puts invoices through real workers while everything around them breaks; see docs/developing/benchmarks.md."""

import bench.rig  # noqa: F401 - sets Django up.
