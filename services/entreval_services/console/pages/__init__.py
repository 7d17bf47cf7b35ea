"""The console's pages. Each module here defines a `blueprint`, and is found by its presence."""
