"""Kinds of job that exist to try the service. `ENTREVAL_KINDS` names this package."""
