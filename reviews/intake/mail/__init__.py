"""Mail as bytes and protocols. Nothing here touches the database."""
