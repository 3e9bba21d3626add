"""A file of views for each part of the app."""
