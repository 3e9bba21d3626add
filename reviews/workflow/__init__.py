"""The machinery under every use case: the lock, the one door, the trail, leases and the outbox."""
