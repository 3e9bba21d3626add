"""The command line's doors onto the services."""
