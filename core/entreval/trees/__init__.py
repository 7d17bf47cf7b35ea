"""C4.5 decision trees: growing, pruning, rules and prediction, in memory or over batches."""
