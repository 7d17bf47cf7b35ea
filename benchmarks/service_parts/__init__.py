"""What the service benchmarks run: their kinds of job, and their peers."""
