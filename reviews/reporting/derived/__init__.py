"""Tables that hold nothing of their own: the database's triggers keep them equal to the stored rows."""
