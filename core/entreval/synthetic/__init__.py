"""A synthetic province, generated from a seed. It describes nobody."""
