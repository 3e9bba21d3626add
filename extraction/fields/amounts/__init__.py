"""The amounts on a document: what each is called, how they add up, and which are the total, tax and due."""
