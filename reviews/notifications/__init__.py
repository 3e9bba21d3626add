"""Outgoing mail and webhooks."""
