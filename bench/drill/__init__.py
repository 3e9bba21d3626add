"""Puts invoices through real workers while everything around them breaks."""

import bench.rig  # noqa: F401 - sets Django up.
