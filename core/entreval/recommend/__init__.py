"""Course recommendation: reading ratings, predicting them, and ranking courses with reasons."""
