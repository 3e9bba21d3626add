"""Reads what a document says about how, whether and to whom it is paid."""
