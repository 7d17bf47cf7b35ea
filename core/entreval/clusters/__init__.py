"""GA-K-means: a genetic search over sets of centres, with K-means as its local search."""
