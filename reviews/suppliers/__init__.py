"""Suppliers and their bank accounts."""
