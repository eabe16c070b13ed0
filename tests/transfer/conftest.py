from pathlib import Path

import duckdb
import pytest

from tests.cli.conftest import Command

WAREHOUSE = """
CREATE SCHEMA shop;
USE shop;
CREATE TABLE clients AS FROM (VALUES (1, 'EU', 500), (2, 'US', 70)) AS t(id, area, credit);
CREATE TABLE sales AS FROM (VALUES
    (1, 1, 'paid', 100, 60, DATE '2024-01-05'), (2, 1, 'paid', 50, 10, DATE '2024-02-05'),
    (3, 2, 'void', 30, 5, DATE '2024-02-06'), (4, NULL, 'paid', 20, 5, DATE '2024-02-07')
) AS t(id, client_id, status, amt, cost, sold_on);
"""


class Team:
    """Imports files as the command does, and looks at what is stored."""

    def __init__(self, url, memori):
        self.run, self.memori = Command(url), memori

    def imports(self, name, content=None, *options, **expected):
        if content is not None:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        return self.run("import", name, *options, **expected)

    @property
    def memories(self):
        return self.memori.search(limit=1000)

    @property
    def named(self):
        return {it.key: it for it in self.memories if it.key}

    @property
    def facts(self):
        return {it.text: (it.sql, it.tables) for it in self.memories if it.kind == "fact"}


@pytest.fixture
def team(sqlite_db, make_on_sqlite):
    return Team(sqlite_db.url, make_on_sqlite())


@pytest.fixture
def team_on_each_engine(db, make):
    return Team(db.url, make())


@pytest.fixture(scope="session")
def warehouse():
    return duckdb.connect().execute(WAREHOUSE)


@pytest.fixture
def numbers(team, warehouse):
    """What each metric with a fragment gives, over the tables and joins that its memory names."""

    def number(metric):
        source = metric.text.partition("From ")[2] or metric.tables[0]
        return warehouse.execute(f"SELECT {metric.sql} FROM {source}").fetchone()[0]

    return lambda: {name: number(it) for name, it in team.named.items() if it.kind == "metric" and it.sql}
