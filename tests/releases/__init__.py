"""A small backup from each release, which every later release must restore."""
