"""The home page, the dashboard, the preview of review thresholds, and search."""
