"""Pages, a crowd and streaming at 200,000 invoices against 2,000: `python -m bench.scale`."""
