"""The kinds of job that the service benchmarks submit."""
