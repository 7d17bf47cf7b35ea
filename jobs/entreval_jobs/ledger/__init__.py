"""The ledger: the one record of jobs, units, data sets, schedules, tokens and who did what."""
