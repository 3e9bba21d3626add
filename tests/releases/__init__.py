"""A small backup and the public names of each release, which every later release must honour."""
