"""Reads a query log: `.sql` files, or a CSV export of a warehouse's history."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from memori_sql.errors import InvalidInputError
from memori_sql.identity import Scope
from memori_sql.results import QueryLog
from memori_sql.store import catalogs, comparable, suggestions
from memori_sql.store.database import Database
from memori_sql.team import habits
from memori_sql.team.likeness import Likeness
from memori_sql.text.encodings import decoded
from memori_sql.text.strings import storable

_LARGEST = 500 * 2**20
_MOST_QUERIES = 1_000_000
# As Snowflake, Databricks, Redshift, SQL Server, MySQL, Postgres and BigQuery name it.
_COLUMNS = (
    "querytext",
    "statementtext",
    "querytxt",
    "querysqltext",
    "sqltext",
    "argument",
    "query",
    "sql",
    "statement",
    "text",
)
_PIECE = re.compile(r"(?ims)'[^'\n]*'|\"[^\"\n]*\"|`[^`\n]*`|(?P<note>--[^\n]*|/\*.{0,5000}?\*/)|(?P<end>;|^go[ \t]*$)")
_WRITES = re.compile(
    r"(?i)(?:insert|update|delete|merge|create|alter|drop|truncate|copy|grant|revoke|use|set|show|describe|desc|call"
    r"|begin|commit|rollback|explain|analyze|vacuum)\b"
)
# Redshift writes a line break as \n, and SQL Server puts the parameters' types in front.
_NOISE = re.compile(r"(?P<string>'[^'\n]*')|\\[rnt]|\A\(@\w+ .*?\)(?=\s*(?i:select|with)\s)")
_FAILED = re.compile(r"(?i)\s*(?:fail|error|cancel|incident)")
_NEXT_QUERY = re.compile(
    r"(?i)(?<![(,)])(?<!union)(?<!all)(?<!except)(?<!intersect)(?<=\S)[ \t]*\n\s*\n(?=(?:select|with)\s)"
)
_QUERY = re.compile(r"(?i)(?:select|with)\s")


def read(
    database: Database,
    namespace: str,
    path: Path,
    dialect: str | None,
    encoding: str | None,
    progress: Callable[[int, int | None], None],
    *,
    dry_run: bool = False,
) -> QueryLog:
    statements = dict[str, int]()
    for it in (it for file in _files(path) for it in _statements(file, encoding)):
        statements[it] = statements.get(it, 0) + 1
        if len(statements) > _MOST_QUERIES:
            raise InvalidInputError(f"the log has more than {_MOST_QUERIES:,} different statements; export fewer")
    with database.read() as connection:
        tally = habits.Tally(catalogs.in_force(connection, Scope(namespace)), dialect)
    counts = {"queries": 0, "repeats": 0, "unparsed": 0, "others": 0}
    for sql, times in statements.items():
        outcome = "others" if _WRITES.match(sql) else "queries" if tally.add(sql) else "unparsed"
        counts[outcome] += 1
        counts["repeats" if outcome == "queries" else outcome] += times - 1
        progress(1, len(statements))
    if not counts["queries"]:
        raise InvalidInputError(f"{path.name} has no query that can be parsed, among {len(statements):,} statements")
    found = {habits.id_of(it): it for it in tally.habits()}
    with database.read() as connection:
        team = [row for row in comparable.rows(connection, namespace) if not row.user_id]
        dismissed, _ = suggestions.of(connection, namespace)
        listed = habits.suggestions(dict(sorted(found.items())), team, Likeness(connection, namespace))
        new = tuple(it for it in listed if it.id not in dismissed)
    if not dry_run:
        with database.write(Scope(namespace)) as connection:
            for name, habit in found.items():
                suggestions.put(connection, namespace, name, habit=habit)
    return QueryLog(**counts, suggestions=new)


def _files(path: Path) -> list[Path]:
    files = sorted(it for it in path.rglob("*") if it.suffix.lower() == ".sql") if path.is_dir() else [path]
    if not files:
        raise InvalidInputError(f"the folder {path.name} has no .sql file")
    return files


def _statements(file: Path, encoding: str | None) -> Iterator[str]:
    try:
        if not file.is_file():
            raise InvalidInputError("there is no such file")
        if file.stat().st_size > _LARGEST:
            raise InvalidInputError(f"it is larger than {_LARGEST // 2**20} MB; split it")
        text = decoded(file.read_bytes(), encoding)
        scripts = [text] if file.suffix.lower() == ".sql" else list(_cells(text))
    except (OSError, csv.Error, InvalidInputError) as error:
        raise InvalidInputError(f"{file.name}: {getattr(error, 'strerror', error)}") from None
    for script in scripts:
        yield from _split(storable(re.sub(r"\r\n?", "\n", script)))


def _cells(text: str) -> Iterator[str]:
    """The separator is whichever one shows a column of queries."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t")
        for header, _ in zip(rows, range(10), strict=False):
            names = [re.sub(r"[\W_]", "", it.lower()) for it in header]
            # Redshift's `query` is a number, so the fuller names come first.
            if (at := next((names.index(it) for it in _COLUMNS if it in names), None)) is not None:
                states = [at for at, name in enumerate(names) if name in ("executionstatus", "status")]
                ran = (row for row in rows if not any(_FAILED.match(it) for at in states for it in row[at : at + 1]))
                return (_NOISE.sub(lambda it: it["string"] or "\n", row[at]) for row in ran if row[at:])
    raise InvalidInputError("a CSV needs a column named query_text, query or sql; a script's name must end in .sql")


def _split(script: str) -> Iterator[str]:
    """At semicolons, and without comments. A script may also have a query on each line, or in each paragraph."""
    plain = _PIECE.sub(lambda it: "\x00" if it["end"] else " " if it["note"] else it[0], script)
    for statement in filter(None, (it.strip() for part in plain.split("\x00") for it in _NEXT_QUERY.split(part))):
        lines = [it.strip() for it in statement.splitlines() if it.strip()]
        yield from lines if all(map(_QUERY.match, lines)) and not statement.lower().startswith("with") else [statement]
