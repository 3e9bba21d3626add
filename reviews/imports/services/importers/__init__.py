"""What each kind of table holds, and how its rows are put on file."""
