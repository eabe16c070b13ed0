"""Alembic's entry point. `store.schema` supplies a connection inside its transaction, or a dialect to print for."""

from alembic import context

from memori_sql.store.tables import VERSION_TABLE

context.configure(version_table=VERSION_TABLE, transactional_ddl=True, **context.config.attributes["options"])
with context.begin_transaction():
    context.run_migrations()
