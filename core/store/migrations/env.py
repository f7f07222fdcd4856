"""Alembic's entry point. The store hands over an open connection."""

from alembic import context

from creditbench.store.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
