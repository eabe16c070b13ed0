"""BigQuery, whose SQLAlchemy dialect finds neither the tables nor the views outside the URL's dataset."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection, Engine

from memori_sql.errors import InvalidInputError, StorageError
from memori_sql.sql import sources
from memori_sql.sql.table import Table
from memori_sql.text.strings import storable

MOST_BYTES = 100 * 2**20  # that sampling one column may be billed for


def default_dataset(connection: Connection) -> str:
    return getattr(connection.dialect, "dataset_id", None) or ""


def tables(connection: Connection, choose: Callable[[list[str]], Sequence[str]]) -> dict[str, list[Table]]:
    """By dataset, through the dialect's own client. Reading a table's description is not billed."""
    driver: Any = connection.connection.driver_connection
    client, project = driver._client, getattr(connection.dialect, "project_id", None)
    try:
        datasets = {it.dataset_id: it.reference for it in client.list_datasets(project)}
        listed = {name: client.list_tables(datasets[name]) for name in choose(list(datasets))}
        return {name: [_table(client.get_table(it.reference)) for it in its] for name, its in listed.items()}
    except InvalidInputError:
        raise
    except Exception as error:  # noqa: BLE001 - Google's errors reach us past SQLAlchemy
        raise StorageError(f"BigQuery: {sources.cause(error, connection.engine.url)}") from None


def _table(found: Any) -> Table:
    columns = {it.name: f"ARRAY<{it.field_type}>" if it.mode == "REPEATED" else it.field_type for it in found.schema}
    columns = {name: kind.replace("RECORD", "STRUCT") for name, kind in columns.items()}
    notes = {it.name: storable(it.description) for it in found.schema if it.description}
    return Table(found.table_id, columns, comments=notes, definition=found.view_query or found.mview_query)


def with_a_limit_on_bytes(engine: Engine) -> Engine:
    """A LIMIT does not lower the bill. A query over this limit fails, and costs nothing."""
    from google.cloud.bigquery import QueryJobConfig

    return engine.execution_options(job_config=QueryJobConfig(maximum_bytes_billed=MOST_BYTES))
