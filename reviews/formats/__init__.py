"""Files for other systems, written and read without a database."""
