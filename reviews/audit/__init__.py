"""The audit trail, evidence packs and their verification."""
