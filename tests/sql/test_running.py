"""What the assistant refuses to run on each kind of database, and its limits on time and rows."""

import sqlite3
import threading

import pytest
from sqlalchemy import StaticPool, create_engine, text

from memori_sql.sql import runner


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mssql", "SELECT 1 DELETE FROM loans COMMIT"),
        ("mssql", "SELECT 1delete FROM loans"),
        ("mssql", "SELECT * FROM loans EXEC('DROP TABLE loans')"),
        ("mssql", "SELECT * FROM loans SHUTDOWN"),
        ("mssql", "SELECT * FROM loans WITH (TABLOCKX)"),
        ("mssql", "SELECT * FROM sys.fn_get_audit_file('a', DEFAULT, DEFAULT)"),
        ("mssql", "SELECT dbo.notify(id) FROM loans"),
        ("mssql", r"SELECT 'a\' DELETE FROM loans --' FROM `loans`"),
        ("denodo", "SELECT 1 DELETE FROM loans"),
        ("denodo", "SELECT * FROM drop_remote_table()"),
        ("snowflake", "SELECT 1 ->> DELETE FROM loans"),
        ("snowflake", "SELECT 1 ->> CALL"),
        ("snowflake", "SELECT ids.nextval"),
        ("snowflake", "SELECT notify(id) FROM loans"),
        ("snowflake", "SELECT tools.upper(id) FROM loans"),
        ("snowflake", "SELECT IDENTIFIER('system$abort_session')(1)"),
        ("snowflake", "SELECT * FROM TABLE(TO_QUERY('SELECT 1'))"),
        ("snowflake", "SELECT * FROM TABLE('memori_audit')"),
        ("snowflake", "SELECT $1 FROM @files/a.csv"),
        ("bigquery", "SELECT * FROM EXTERNAL_QUERY('eu.bank', 'DELETE FROM loans RETURNING id')"),
        ("bigquery", "SELECT tools.notify(id) FROM loans"),
        ("bigquery", "SELECT `p.tools.notify`(id) FROM loans"),
        ("databricks", "SELECT http_request(conn => 'c', method => 'POST', path => '/')"),
        ("databricks", "SELECT java_method('java.lang.System', 'gc')"),
        ("databricks", "SELECT secret('scope', 'key')"),
        ("databricks", "SELECT ai_query('model', note) FROM loans"),
        ("databricks", "SELECT TRANSFORM(id) USING 'cat' FROM loans"),
        ("databricks", "SELECT * FROM csv.`/files/a`"),
        ("clickhouse", "SELECT * FROM executable('a.sh', TSV, 'a String')"),
        ("clickhouse", "SELECT * FROM loans WHERE id IN file('a.csv')"),
        ("clickhouse", "SELECT * FROM loans WHERE id IN s3('a.csv')"),
        ("trino", "SELECT * FROM TABLE(bank.system.query(query => 'DELETE FROM loans'))"),
        ("oracle", "SELECT utl_http.request(address) FROM loans"),
        ("postgresql", "SELECT net.http_post(address) FROM loans"),
        ("mysql", "SELECT 1 /*! INTO OUTFILE 'a' */"),
        ("mariadb", "SELECT @kept := 1"),
        ("duckdb", "SELECT * FROM 'a.csv'"),
        ("duckdb", "SELECT * FROM sniff_csv('a')"),
    ],
)
def test_what_may_write_or_reach_past_the_database_is_refused(dialect, sql):
    with pytest.raises(runner.QueryError, match=r"allowed|exactly one|may not"):
        runner.refuse_unless_read_only(sql, dialect)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mssql", "SELECT TOP 3 [delete], l.[open], 'COMMIT', DATALENGTH(note) FROM loans l WITH (NOLOCK) -- EXEC"),
        ("mssql", "SELECT value FROM loans CROSS APPLY STRING_SPLIT(tags, ',') CROSS APPLY OPENJSON(props) j"),
        ("denodo", "SELECT getyear(opened), open, close FROM loans"),
        ("snowflake", "SELECT '->>', RATIO_TO_REPORT(a) OVER (), IFF(a, 1, 2), p:a::int, INSERT(a, 1, 1, 'b') FROM t"),
        ("snowflake", "SELECT f.value FROM loans, LATERAL FLATTEN(input => tags) f, TABLE(SPLIT_TO_TABLE(a, ','))"),
        ("bigquery", "SELECT SAFE.PARSE_DATE('%F', a), NET.HOST(b), v.device.kind FROM `p.d.visits` v, UNNEST(tags)"),
        ("databricks", "SELECT format_number(a, 2), nvl(a, 0), t FROM loans LATERAL VIEW explode(tags) x AS t"),
        ("clickhouse", "SELECT toYear(ts), uniqIf(a, b), quantile(0.5)(a) FROM loans PREWHERE a IN tuple(1, 2)"),
        ("postgresql", "SELECT props->>'a', reports.margin(id), jsonb_path_query(props, '$.a') FROM loans"),
        ("sqlite", "SELECT * FROM loans WHERE status GLOB 'a*'"),
        ("duckdb", "SELECT * FROM range(3), unnest([1]), generate_series(1, 2)"),
    ],
)
def test_ordinary_queries_pass(dialect, sql):
    runner.refuse_unless_read_only(sql, dialect)


def test_a_function_can_be_allowed_by_its_whole_name():
    runner.refuse_unless_read_only("SELECT dbo.Margin(id) FROM loans", "mssql", {"dbo.margin"})
    with pytest.raises(runner.QueryError, match=r"other\.margin"):
        runner.refuse_unless_read_only("SELECT other.margin(id) FROM loans", "mssql", {"dbo.margin"})


@pytest.mark.parametrize(
    ("dialect", "sql", "limited"),
    [
        ("mysql", "SELECT a FROM t; -- all", "SELECT a FROM t\nLIMIT 101"),
        ("mysql", "SELECT a FROM t LIMIT 200, 4000000", "SELECT a FROM t LIMIT 200, 101"),
        ("mysql", "(SELECT a FROM t LIMIT 4000000)", "(SELECT a FROM t LIMIT 101)"),
        ("mysql", "(SELECT a FROM t LIMIT 500) ORDER BY a", "(SELECT a FROM t LIMIT 500) ORDER BY a\nLIMIT 101"),
        ("mariadb", "SELECT a FROM t FETCH FIRST 500 ROWS ONLY", "SELECT a FROM t FETCH FIRST 101 ROWS ONLY"),
        ("mysql", "SELECT a FROM t LIMIT 5", None),
        ("duckdb", "SELECT a FROM t LIMIT 500 PERCENT", None),
        ("clickhouse", "SELECT a FROM t LIMIT 500 BY a", None),
        ("clickhouse", "SELECT a FROM t EXCEPT SELECT a FROM u", None),
        ("mssql", "SELECT a FROM t", None),
    ],
)
def test_the_row_cap_goes_into_the_query_where_it_keeps_the_first_rows(dialect, sql, limited):
    assert runner.with_row_limit(sql, dialect, 101) == (limited or sql)


def test_the_server_stops_at_the_row_cap():
    engine = create_engine("duckdb:///:memory:")
    sql = "SELECT current_query() FROM range(4000000)"
    found = runner.run(engine, sql, seconds=60, most_rows=2)
    assert (found.rows, found.truncated) == (((f"{sql}\nLIMIT 3",),) * 2, True)


def test_postgres_has_the_time_limit_for_that_query_alone(postgres_db):
    engine = create_engine(postgres_db.engine.url, poolclass=StaticPool)
    limit = "SELECT CAST(setting AS int) FROM pg_settings WHERE name = 'statement_timeout'"
    [(milliseconds,)] = runner.run(engine, limit, seconds=600, most_rows=1).rows
    with engine.connect() as connection:
        assert (0 < milliseconds <= 600_000, connection.scalar(text(limit))) == (True, 0)
    engine.dispose()


def test_a_query_that_cannot_be_stopped_is_not_called_stopped(tmp_path, monkeypatch):
    released = threading.Event()

    def connect():
        connection = sqlite3.connect(tmp_path / "bank.db", check_same_thread=False)
        connection.create_function("stuck", 0, lambda: released.wait(60))
        return connection

    engine = create_engine(f"sqlite:///{tmp_path / 'bank.db'}", creator=connect)
    engine.connect().close()
    monkeypatch.setattr(runner, "_GRACE_SECONDS", 0.1)
    with pytest.raises(runner.QueryError, match="could not be stopped: it may still be running"):
        runner.run(engine, "SELECT stuck()", seconds=2, most_rows=1)
    released.set()
