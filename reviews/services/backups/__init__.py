"""Backing up a whole installation into one archive, and restoring it on either database."""
