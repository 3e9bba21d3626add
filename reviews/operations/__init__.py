"""Monitoring, backup and restore."""
