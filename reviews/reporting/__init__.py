"""The home page, the dashboard, search and CSV exports."""
