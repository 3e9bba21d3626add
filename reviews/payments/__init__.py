"""Payment runs, bank files and credit notes."""
