"""Runs the reader in a child process, where a hostile file can only exhaust its own limits."""

from extraction.sandbox.parent import Sandbox

__all__ = ["Sandbox"]
