"""From a study to scores, grades and ranks, with their uncertainty."""
