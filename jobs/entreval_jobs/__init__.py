"""What a job is: its kinds, the runners, the ledger and the reports."""
