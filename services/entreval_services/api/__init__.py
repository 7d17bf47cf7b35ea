"""The HTTP interface. It parses, calls `entreval_jobs.service`, and answers."""
