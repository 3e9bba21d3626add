"""Approval rules, rounds and managers' decisions."""
