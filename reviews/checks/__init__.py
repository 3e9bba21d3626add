"""The checks that send an invoice to review, and their findings."""
