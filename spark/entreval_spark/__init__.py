"""Core's statistics, mapped over a Spark cluster and merged."""
