"""What every capability builds on: the write lock, the audit trail, the outbox, money and text."""
