"""The routes. Each module or subpackage here defines `blueprint`, and is found by its presence."""
