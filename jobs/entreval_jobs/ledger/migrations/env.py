"""Alembic's entry point. `Ledger.migrate` hands it a connection that is in a transaction."""

from alembic import context

from entreval_jobs.ledger.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
