"""One importer for each kind of table."""
