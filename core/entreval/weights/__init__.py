"""Weights: from pairwise judgments, importance ratings, a whole panel, or entropy."""
