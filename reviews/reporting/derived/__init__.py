"""Search and count tables that database triggers derive from the stored rows."""
