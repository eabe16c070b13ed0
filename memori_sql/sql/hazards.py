"""What a statement may do that its parse tree does not show: code that the parser misreads, and what functions do."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from memori_sql.sql.parser import Parsed

_RUN_COMMENTS = (None, "mysql", "doris", "starrocks")  # None is a dialect that is not known
_NEED_NO_SEMICOLON = ("tsql", "fabric")
# These begin a statement and are reserved, so one that the parser took for an alias begins a second statement.
_WRITES = re.compile(r"(?i)insert|update|delete|merge|drop|alter|create|truncate|grant|revoke|commit|exec|execute")
_TSQL_STATEMENTS = re.compile(
    rf"{_WRITES.pattern}|backup|begin|break|bulk|checkpoint|close|continue|dbcc|deallocate|declare|deny|dump|goto|if"
    r"|kill|open|print|raiserror|readtext|reconfigure|restore|return|revert|rollback|save|select|set|setuser|shutdown"
    r"|updatetext|use|waitfor|while|writetext"
)
_RUNS_TEXT = re.compile(
    r"(?:to_|external_|remote_|open|postgres_|mysql_|sqlite_|bigquery_)?query|query_table|\w+_to_xml\w*|dblink\w*"
    r"|ts_stat|ts_rewrite|openrowset|opendatasource|(?:dynamic_)?identifier|(?:\w+_)?exec(?:ute)?(?:_\w+)?|dbms_xml\w+"
)
# These act, or reach past the database, even in a read-only transaction. Some are packages or schemas of such.
_ACTS = re.compile(
    r"pg_(?!typeof|column_size|size_pretty|catalog)\w+|lo_\w+|set_config|nextval|setval|load_extension|(?:load_)?file"
    r"|readfile|writefile|(?:get|release)_lock|release_all_locks|sleep\w*|benchmark|read_\w+|\w+_scan|glob|getenv"
    r"|system\$\w+|xp_\w+|fn_\w*(?:file|dblog|trace)\w*|(?:enable|disable|truncate|write)_\w+|\w*checkpoint|sys_eval"
    r"|https?(?:_\w+|uritype)?|\w+_http|urlopen|utl_(?!raw|match)\w+|dbms_(?!lob|random)\w+|aws_\w+|(?:try_)?secret"
    r"|(?:try_)?reflect|java_method|a_?i(?:_\w+)?|(?:master|source)_\w+_wait|url|s3|hdfs|remote|executable"
)
_ONLY_SHAPES_ROWS = re.compile(
    r"unnest|(?:pos)?explode(?:_outer)?|variant_explode\w*|inline(?:_outer)?|stack|flatten|values|range|sequence"
    r"|(?:exploding_)?generate_(?:series|subscripts)|generator|numbers|zeros|gap_fill|table|open_?j_?s_?o_?n"
    r"|j_?s_?o_?n_?b?_(?:each|tree|table|tuple|array_elements|object_keys|to_record|populate_record|path_query)\w*"
    r"|x_?m_?l_?table|(?:\w+_)?split(?:_to_table)?|string_to_table|regexp_(?:matches|extract_all)|pragma_\w+"
    r"|duckdb_(?!secrets)\w+|pg_(?:get|options|timezone|partition)_\w+|aclexplode|current_\w+|now"
)
_READ_FILES_AS_TABLES = ("duckdb", "spark", "databricks")
_A_FILE = re.compile(r"(?i).*[/\\].*|.+\.(?:csv|tsv|parquet|json|jsonl|ndjson|xlsx|gz|zst|db|duckdb)")
# In the others, a function that somebody added needs its schema, so a bare name is a built-in.
_CALL_ADDED_FUNCTIONS_BARE = ("snowflake", "databricks", "spark", "hive", "redshift")
_UNKNOWN_TO_THE_PARSER = re.compile(
    r"(?:try_)?to_\w+|(?:as|is)_(?:array|binary|boolean|char|date|decimal|double|integer|number|object|real|varchar)"
    r"|(?:array|map|regexp|regr|st|h3)_\w+|try_(?:avg|sum|mod)|make_\w*(?:interval|timestamp)\w*|conditional_\w+_event"
    r"|ratio_to_report|haversine|hash|xxhash64|crc32|format_number|bround|pmod|log1p|expm1|hypot|conv|isnotnull|window"
    r"|date_cmp|date_part_year|trunc_date|nullif_zero|histogram_numeric|element_at|forall|sentences|url_(?:en|de)code"
)


class Call(NamedTuple):
    path: tuple[str, ...]  # the function's name behind its qualifiers, in lower case
    gives_a_table: bool
    is_parsed: bool  # as a function that the parser knows

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def runs_text(self) -> bool:
        """Whether it takes SQL, or the name of a table, as a string."""
        return any(map(_RUNS_TEXT.fullmatch, self.path))

    @property
    def acts(self) -> bool:
        return self.runs_text or any(map(_ACTS.fullmatch, self.path))

    @property
    def may_read_a_table(self) -> bool:
        """Whether it gives rows that it may not have made from its arguments."""
        is_built_in = self.path[:-1] in ((), ("pg_catalog",))
        return self.gives_a_table and not (is_built_in and _ONLY_SHAPES_ROWS.fullmatch(self.path[-1]))

    def is_known_to_compute(self, dialect: str | None) -> bool:
        """Whether it is a built-in that gives a value for its arguments. `acts` names the built-ins that do more."""
        if self.gives_a_table:
            return not self.may_read_a_table
        if self.path[:-1] not in ((), ("safe",), ("net",), ("hll_count",)):
            return False
        name = self.path[-1]
        is_built_in = self.is_parsed or dialect not in _CALL_ADDED_FUNCTIONS_BARE
        return (
            is_built_in or name.upper() in _functions_of_all_dialects() or bool(_UNKNOWN_TO_THE_PARSER.fullmatch(name))
        )


def calls(tree: exp.Expr) -> Iterator[Call]:
    for function in tree.find_all(exp.Func):
        is_parsed = not isinstance(function, exp.Anonymous)
        whole: exp.Expr = function
        qualifiers: list[str] = []
        if isinstance(function.parent, exp.Dot) and function.arg_key == "expression":
            whole = function.parent
            qualifiers = [it.name for it in whole.this.find_all(exp.Identifier, bfs=False)]
        holder = whole.parent if whole.arg_key == "this" else None
        if isinstance(holder, exp.Table):
            qualifiers = [*filter(None, (holder.catalog, holder.db)), *qualifiers]
        is_in_table = isinstance(whole.parent, exp.Anonymous) and whole.parent.name.lower() == "table"
        gives_a_table = is_in_table or isinstance(holder, exp.Table | exp.TableFromRows | exp.Lateral)
        if gives_a_table or not isinstance(function, exp.Binary):  # which is an operator, as SQLite's GLOB is
            name = function.sql_name() if is_parsed else function.name
            yield Call(tuple(".".join([*qualifiers, name]).lower().split(".")), gives_a_table, is_parsed)
    for rows in tree.find_all(exp.TableFromRows):
        if not isinstance(rows.this, exp.Func | exp.Dot):  # Snowflake's TABLE('loans') is IDENTIFIER('loans')
            yield Call(("identifier",), gives_a_table=True, is_parsed=True)


def reads_a_file(table: exp.Table, dialect: str | None) -> bool:
    """As DuckDB's `FROM 'a.csv'` and Snowflake's `FROM @stage` do."""
    name = ".".join(it.name for it in table.parts)
    return name.startswith("@") or (dialect in _READ_FILES_AS_TABLES and bool(_A_FILE.fullmatch(name)))


def hidden_code(sql: str, parsed: Parsed | None, dialect: str | None) -> str | None:
    """Why the database may run something other than what was parsed, if it may. `dialect` is the database's."""
    read_as = parsed.dialect if parsed else dialect
    is_another = dialect is not None and read_as != dialect
    if is_another or "/*" in sql or "->>" in sql:
        try:
            tokens = sqlglot.tokenize(sql, dialect=dialect or read_as)
            if is_another and _code(sql, tokens) != _code(sql, sqlglot.tokenize(sql, dialect=read_as)):
                return "it is not clear where its strings and comments end"
        except SqlglotError:
            return "it is not clear where its strings and comments end"
        edges = [0, *(at for it in tokens for at in (it.start, it.end + 1)), len(sql)]
        comments = (sql[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        if dialect in _RUN_COMMENTS and any(re.search(r"(?i)/\*M?!", it) for it in comments):
            return "it has a /*! comment, whose text the database runs"
        if dialect == "snowflake" and any(it.token_type is TokenType.DARROW for it in tokens):
            return "it chains several statements with ->>"
    if parsed and (dialect is None or dialect in _NEED_NO_SEMICOLON):
        keywords = _TSQL_STATEMENTS if dialect else _WRITES
        for name in parsed.tree.find_all(exp.Identifier):
            is_an_alias = isinstance(name.parent, exp.Alias | exp.Aliases | exp.TableAlias)
            if is_an_alias and not name.quoted and keywords.fullmatch(name.name):
                return f"{name.name.upper()} begins a second statement; put it in quotes if it is a name"
    return None


def _code(sql: str, tokens: list[Token]) -> str:
    """Less its comments, and with a mark for each string."""
    return "".join("'" if it.token_type.name.endswith("STRING") else sql[it.start : it.end + 1] for it in tokens)


@cache
def _functions_of_all_dialects() -> frozenset[str]:
    """Databases have many of each other's functions, and the parser lists one only where it must translate it."""
    names = (*_CALL_ADDED_FUNCTIONS_BARE, "postgres", "mysql", "duckdb", "bigquery", "trino", "tsql")
    return frozenset(it for name in names for it in sqlglot.Dialect.get_or_raise(name).parser_class.FUNCTIONS)
