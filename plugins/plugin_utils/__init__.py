"""Code that runs on the controller. All of it is private to the collection."""
