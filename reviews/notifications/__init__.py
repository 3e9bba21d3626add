"""In-app notices, outgoing mail and webhooks."""
