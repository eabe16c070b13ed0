"""A test's database, as someone with a SQL prompt would see it."""

import sqlite3
import subprocess
import time
from contextlib import closing

from sqlalchemy import NullPool, create_engine, inspect, text


class Database:
    def __init__(self, url):
        self.url = url
        self.is_postgres = url.startswith("postgres")
        self.engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"), poolclass=NullPool)

    def rows(self, sql, **parameters):
        with self.engine.begin() as connection:
            result = connection.execute(text(sql), parameters)
            return result.all() if result.returns_rows else []

    def script(self, sql):
        if not self.is_postgres:
            with closing(sqlite3.connect(self.engine.url.database)) as connection:
                return connection.executescript(f"PRAGMA synchronous = OFF; {sql}")
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            return connection.exec_driver_sql(sql)

    @staticmethod
    def bytes_of(path):
        """Read by another process: closing the file in this one would drop SQLite's locks on it."""
        return subprocess.run(["cat", path], capture_output=True, check=True).stdout

    def column(self, sql, **parameters):
        return [row[0] for row in self.rows(sql, **parameters)]

    def turns(self):
        return self.rows("SELECT * FROM memori_chat_history ORDER BY id")

    def everything(self):
        """Every value in every table, as text."""
        tables = inspect(self.engine).get_table_names()
        return "\n".join(str(self.rows(f'SELECT * FROM "{table}"')) for table in tables)


def eventually(condition, timeout=30):
    """Wait for another thread or process. The limit is only there so that a failure ends."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def texts(memories):
    return [memory.text for memory in memories]
