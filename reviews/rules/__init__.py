"""Decisions as pure functions: no database, clock or network."""
