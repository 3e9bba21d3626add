"""Mail formats and protocols. Nothing here touches the database."""
