"""Keeps the catalogs up to date, from the database itself or from the DDL in a user's prompts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from memori_sql.identity import Scope
from memori_sql.results import Schema
from memori_sql.sql import datasources, sources
from memori_sql.sql.catalog import Catalog, keyed
from memori_sql.sql.datasources import LONGEST_PROMPT, Datasources
from memori_sql.store import audit, catalogs
from memori_sql.store.database import Database
from memori_sql.system.threads import importing
from memori_sql.types import ReadOnly

_MOST_TABLES = 10_000  # that prompts can teach of one database


def sync(
    database: Database, owner: Scope, source: object, datasource: str, schemas: Sequence[str] | None, *, samples: bool
) -> Schema:
    from memori_sql.sql import reflection  # brings in sqlglot
    from memori_sql.sql.samples import sampled

    engine = sources.engine_for(source)
    name = datasource or datasources.automatic_name(engine.url.render_as_string(hide_password=True))
    found = replace(reflection.read(engine, schemas), datasource=name)
    found = sampled(engine, found) if samples else found
    with database.write(owner) as connection:
        earlier = _earlier(catalogs.of(connection, owner, name), found)
        catalog = found.following(earlier)
        if owner.user_id and not samples:  # a user's own sync, such as the assistant's, keeps the team's samples
            team = _earlier(catalogs.of(connection, owner.owner("namespace"), name), found)
            catalog = _with_values_of(team, catalog)
        is_replaced = earlier.tables and datasources.is_automatic(earlier.datasource)
        catalogs.put(connection, owner, catalog, replacing=[earlier.datasource] if is_replaced else [])
    tables = list(found.tables.values())

    def by_column(part: str) -> ReadOnly:
        return ReadOnly({f"{it.name}.{column}": its for it in tables for column, its in getattr(it, part).items()})

    return Schema(
        datasource=name,
        dialect=engine.dialect.name,
        tables=ReadOnly({table.name: ReadOnly(table.columns) for table in tables}),
        foreign_keys=by_column("references"),
        comments=by_column("comments"),
        values=by_column("values"),
        withheld=(),
    )


def _earlier(known: Datasources, synced: Catalog) -> Catalog:
    """What was known of the same database."""

    def is_it(old: Catalog) -> bool:
        if not datasources.is_automatic(old.datasource) and not datasources.is_automatic(synced.datasource):
            return old.datasource == synced.datasource
        if old.is_synced:
            return datasources.is_the_same_database(synced, old)
        return datasources.may_be_part_of(synced, old.tables.values())

    if found := next(filter(is_it, known.each), None):
        return found
    declared = (it for catalog in known.prompted for it in catalog.tables.values())
    return Catalog(
        keyed(it for it in declared if datasources.may_be_part_of(synced, [it])), datasource=synced.datasource
    )


def _with_values_of(team: Catalog, own: Catalog) -> Catalog:
    tables = dict(own.tables)
    for name in tables.keys() & team.tables.keys():
        values = {column: its for column, its in team.tables[name].values.items() if column in tables[name].columns}
        tables[name] = replace(tables[name], values=values)
    return replace(own, tables=tables)


def learn_from_prompts(
    database: Database, user: Scope, datasource: str, prompts: tuple[str, ...], when: datetime
) -> None:
    """For this user alone, since anybody can paste DDL into a message."""
    if not (declaring := tuple(it for it in prompts if datasources.in_text(it).tables)):
        return
    with database.read() as connection:
        known = catalogs.of(connection, user, datasource)
    if not _learned(known, datasource, declaring):
        return
    with database.write(user) as connection:
        learned = _learned(catalogs.of(connection, user, datasource), datasource, declaring)
        if learned and not audit.erased_since(connection, user, when):
            catalogs.put(connection, user, *learned)


@lru_cache(maxsize=64)
def _learned(known: Datasources, datasource: str, prompts: tuple[str, ...]) -> tuple[Catalog, list[str]] | None:
    """The catalog that these prompts add to, and those that it takes the place of. None if not new."""
    with importing:
        from memori_sql.sql import ddl  # brings in sqlglot
    tables = [table for text in prompts for table in ddl.tables_in(text[:LONGEST_PROMPT])][::-1]  # the first counts
    if datasource:
        parts = [it for it in known.each if it.datasource == datasource]
    else:
        parts = [it for it in known.each if datasources.may_be_part_of(it, tables)][:1] or known.prompted
    if not tables or any(it.is_synced for it in parts):
        return None
    name = datasource or (parts[0].datasource if parts else datasources.AUTOMATIC)
    catalog = Catalog(datasource=name)
    for seen in (*(it.tables.values() for it in reversed(parts)), tables):
        catalog = catalog.extended(seen)
    is_known = [(it.datasource, it.tables) for it in parts] == [(name, catalog.tables)]
    return None if is_known or len(catalog.tables) > _MOST_TABLES else (catalog, [it.datasource for it in parts])
