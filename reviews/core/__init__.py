"""Shared by every capability: the write lock, the audit trail, the outbox, money and text."""
