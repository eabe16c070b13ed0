"""What `enforce` lets run, and what it refuses. `test_same_rows.py` compares the rows of many queries."""

from collections import Counter

import pytest
from sqlalchemy import column, create_engine, inspect, select, table, text

from memori_sql import Assistant, MemoriError, RuleError, scope
from memori_sql.api import caller_of, runtime_of
from memori_sql.runtime import operations
from memori_sql.sql.catalog import Catalog, keyed
from memori_sql.sql.enforcement import Enforcement
from memori_sql.sql.parser import known_dialect
from memori_sql.sql.table import Table
from tests.support.database import Database

BANK = """CREATE TABLE loans (id INTEGER, status TEXT, client INTEGER, closed INTEGER);
    CREATE TABLE clients (id INTEGER, name TEXT);
    INSERT INTO loans VALUES (1, 'ok', 1, NULL), (2, 'ok', 2, NULL), (3, 'OK', 1, NULL), (4, 'bad', 3, NULL),
        (5, NULL, 3, NULL), (6, 'ok', 3, 1), (7, 'ok', 9, NULL);
    INSERT INTO clients VALUES (1, 'a'), (2, 'test b'), (3, 'c'), (4, NULL);
    CREATE VIEW everything AS SELECT * FROM loans;
    CREATE VIEW ids AS SELECT id FROM loans;"""
RULES = {"loans": "loans.status = 'ok' AND loans.closed IS NULL", "clients": "clients.name NOT LIKE 'test%'"}


@pytest.fixture
def memory(make_on_sqlite):
    memori = make_on_sqlite()
    for name, sql in RULES.items():
        memori.add(f"only real {name}", sql=sql, level="namespace", locked=True)
    memori.add("only large loans", sql="loans.id > 100", level="namespace")
    return memori


@pytest.fixture(params=["sqlite", "postgres"])
def bank(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    database = Database(f"sqlite:///{tmp_path / 'bank.db'}") if is_sqlite else request.getfixturevalue("postgres_db")
    database.script(BANK)
    return database


@pytest.fixture
def guarded(memory, bank):
    database = Database(bank.url)
    with memory.enforce(database.engine):
        yield database


def test_core_statements_raw_strings_and_views_are_filtered(guarded):
    loans = table("loans", column("id"), column("status"))
    with guarded.engine.connect() as connection:
        assert connection.scalars(select(loans.c.id).where(loans.c.id.in_([1, 3, 4])).limit(5)).all() == [1]
        raw = connection.execution_options(no_parameters=True)
        assert raw.exec_driver_sql("SELECT id FROM clients WHERE name LIKE '%' ORDER BY 1").scalars().all() == [1, 3]
    assert guarded.column("SELECT id FROM everything ORDER BY id") == [1, 2, 7]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1; SELECT * FROM loans",
        "CREATE TABLE copied AS SELECT * FROM loans",
        "CREATE VIEW copied AS SELECT * FROM loans",
        "SELECT * INTO copied FROM loans",
        "INSERT INTO clients SELECT id, status FROM loans",
        "UPDATE loans SET status = 'ok' RETURNING *",
        "WITH gone AS (DELETE FROM loans RETURNING *) SELECT * FROM gone",
        "ALTER TABLE loans RENAME TO copied",
        "TABLE loans",
        "COPY loans TO STDOUT",
        "EXPLAIN ANALYZE DELETE FROM loans",
        "SELECT query_to_xml('SELECT * FROM loans', true, true, '')",
        "SELECT * FROM ids",
        "SELECT * FROM loans WHERE status = 'bad'",
        "SELECT * FROM loans WHERE (",
    ],
)
@pytest.mark.parametrize("bank", ["sqlite"], indirect=True)
def test_what_cannot_be_made_to_obey_does_not_run(bank, guarded, sql):
    with pytest.raises(RuleError, match="locked rule 1, “only real loans”"):
        guarded.rows(sql)
    assert (len(bank.rows("SELECT * FROM loans")), inspect(bank.engine).has_table("copied")) == (7, False)


def test_a_view_that_was_made_later_is_followed_and_an_unknown_name_is_refused(bank, guarded):
    assert guarded.column("SELECT count(*) FROM loans") == [3]
    bank.script("CREATE VIEW later AS SELECT * FROM loans")
    assert guarded.column("SELECT count(*) FROM later") == [3]
    with pytest.raises(RuleError, match="nowhere, which is no known table"):
        guarded.rows("SELECT * FROM nowhere")


def test_other_work_on_the_engine_goes_on(memory, guarded):
    assert "status" in memory.sync_schema(guarded.engine).tables["loans"]
    with guarded.engine.begin() as connection:
        connection.execute(text("CREATE TEMPORARY TABLE notes (n INTEGER)"))
        with connection.begin_nested():
            connection.execute(text("INSERT INTO notes VALUES (:n)"), [{"n": 1}, {"n": 2}])
        connection.execute(text("INSERT INTO loans (id, status) VALUES (8, 'ok')"))
        assert connection.scalar(text("SELECT count(*) FROM notes, loans")) == 8


def test_the_rules_are_those_of_the_callers_namespace_at_that_moment(memory, tmp_path):
    engine = create_engine("sqlite://")
    with engine.connect() as connection:
        connection.connection.executescript(BANK)

        def count():
            return connection.scalar(text("SELECT count(*) FROM loans"))

        with memory.enforce(engine), scope(namespace="other"):
            assert count() == 7
            subquery = "loans.client IN (SELECT id FROM clients WHERE name = 'c')"
            memory.add("only loans of c", sql=subquery, level="namespace", locked=True)
            assert count() == 3
        assert count() == 7
        memory.enforce(engine)
        memory.close()
        with pytest.raises(MemoriError, match="closed"):
            count()


def test_the_assistant_tells_its_model_of_a_refusal(memory, guarded, provider):
    memory.forget(3)
    provider.answers += ["SELECT count(*) FROM nowhere", "SELECT count(*) FROM loans"]
    route = dict(provider.route)
    answer = Assistant(memory, guarded.engine, model=route.pop("model"), model_options=route).ask("How many loans?")
    assert (answer.rows, "no known table" in provider.last.text) == (((3,),), True)


def test_a_locked_filter_is_a_rule_however_it_is_worded(memory):
    filters = {"No test clients": "clients.is_test = 0", "Loans belong to clients": "loans.client = clients.id"}
    kinds = [memory.add(text, sql=sql, level="namespace", locked=True).kind for text, sql in filters.items()]
    assert kinds == ["rule", "fact"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT c.id, l.id FROM {clients} c ASOF JOIN {loans} l ON c.id + 2 >= l.id",
        "SELECT l.id FROM ({clients} c JOIN {loans} l ON l.client = c.id)",
        "SELECT * FROM {loans} PIVOT (count(id) FOR status IN ('ok', 'bad') GROUP BY client)",
        "SELECT 'a query (of sorts)' FROM {loans} -- main query (totals)",
    ],
)
def test_a_filter_applies_before_a_join_or_a_pivot_picks_rows(memory, query):
    engine = create_engine("duckdb:///:memory:")
    with engine.connect() as connection:
        connection.exec_driver_sql(BANK)
        filtered = query.format(**{name: f"(SELECT * FROM {name} WHERE {sql})" for name, sql in RULES.items()})
        expected = Counter(connection.exec_driver_sql(filtered).all())
        with memory.enforce(engine):
            assert Counter(connection.exec_driver_sql(query.format(loans="loans", clients="clients")).all()) == expected


def test_a_partition_has_its_parents_rules_even_on_a_pool_of_one(memory, postgres_db):
    postgres_db.script("""CREATE TABLE loans (id INT, status TEXT, closed INT) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF loans DEFAULT; INSERT INTO loans VALUES (1, 'ok'), (2, 'bad');
        CREATE VIEW totals AS SELECT status, closed, count(*) FROM loans GROUP BY ROLLUP (status, closed)""")
    engine = create_engine(postgres_db.engine.url, pool_size=1, max_overflow=0, pool_timeout=1)
    with memory.enforce(engine), engine.connect() as connection:
        assert connection.scalars(text("SELECT id FROM early")).all() == [1]
        with pytest.raises(RuleError):
            connection.execute(text("SELECT * FROM totals"))
    engine.dispose()


@pytest.mark.parametrize("bank", ["sqlite"], indirect=True)
def test_a_rule_whose_column_is_missing_stops_the_query_unless_it_is_another_databases(memory, bank, tmp_path):
    library = Database(f"sqlite:///{tmp_path / 'library.db'}")
    library.script("CREATE TABLE loans (book TEXT, due DATE)")
    with memory.enforce(library.engine):
        with pytest.raises(RuleError, match="lacks a column"):
            library.rows("SELECT * FROM loans")
        memory.sync_schema(bank.url)
        assert library.rows("SELECT * FROM loans") == []


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "SELECT id /*! FROM loans */"),
        ("mysql", "SELECT id FROM clients /*M!100100 UNION SELECT id FROM loans */"),
        ("mysql", "SELECT /*!50000 id FROM loans UNION SELECT */ 1"),
        ("mssql", "SELECT 1 DELETE FROM clients"),
        ("mssql", "BEGIN DELETE FROM loans END"),
        ("mssql", "SET NOCOUNT ON EXEC report"),
        ("snowflake", "SHOW TABLES ->> CALL report()"),
        ("snowflake", "SELECT * FROM TABLE('loans')"),
        ("snowflake", "SELECT * FROM IDENTIFIER('lo' || 'ans')"),
        ("snowflake", "SELECT * FROM TABLE(report(2024))"),
        ("bigquery", "SELECT * FROM EXTERNAL_QUERY('eu.bank', 'SELECT * FROM loans')"),
        ("clickhouse", "SELECT * FROM merge('^lo')"),
        ("postgresql", "SELECT * FROM crosstab('SELECT id, status, 1 FROM loans') AS t(id int, ok int)"),
        ("postgresql", 'WITH "Loans" AS (SELECT 1) SELECT * FROM loans'),
    ],
)
def test_code_that_the_parser_cannot_see_is_refused(memory, dialect, sql):
    tables = [Table("loans", dict.fromkeys(("id", "status", "closed"), "")), Table("clients", {"id": "", "name": ""})]
    rules, _ = operations.locked_rules(runtime_of(memory), caller_of(memory, {}))
    enforcement = Enforcement(Catalog(keyed(tables), known_dialect(dialect), is_synced=True), (), rules, set())
    assert "status = 'ok'" in enforcement.applied("SELECT '/*! ->> ' FROM loans /* DELETE */").sql
    with pytest.raises(RuleError):
        enforcement.applied(sql)


def test_a_function_that_reads_a_rules_table_is_refused_and_another_runs(memory, postgres_db):
    postgres_db.script(f"""{BANK}
        CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM everything';
        CREATE FUNCTION twice() RETURNS bigint LANGUAGE sql AS 'SELECT 2 * total()';
        CREATE FUNCTION digits() RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(0, 9)';
        CREATE VIEW totals AS SELECT total()""")
    database = Database(postgres_db.url)
    with memory.enforce(database.engine):
        assert database.column("SELECT count(*) FROM loans, digits()") == [30]
        made = "CREATE FUNCTION more() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM loans'"
        for sql in ("SELECT total()", "SELECT * FROM twice()", "SELECT * FROM totals", made):
            with pytest.raises(RuleError):
                database.rows(sql)


def test_columns_whose_names_differ_only_in_case_are_not_mixed_up(memory, postgres_db):
    postgres_db.script('CREATE TABLE clients (name TEXT, "Name" TEXT)')
    with memory.enforce(postgres_db.engine), pytest.raises(RuleError, match="differs only in case"):
        postgres_db.rows("""SELECT * FROM clients WHERE "Name" NOT LIKE 'test%'""")


@pytest.mark.parametrize("where", ["status LIKE '%'", "lower(status) = 'ok'"])
def test_the_assistant_obeys_a_locked_rule_that_the_check_cannot_decide(memory, bank, provider, where):
    memory.forget(3)
    provider.answers.append(f"SELECT count(*) FROM loans WHERE {where} AND closed IS NULL")
    route = dict(provider.route)
    answer = Assistant(memory, bank.engine, model=route.pop("model"), model_options=route).ask("How many loans?")
    assert (answer.rows, answer.repaired, bank.rows(answer.sql)) == (((3,),), True, [(3,)])
    assert bank.column("SELECT count(*) FROM loans") == [7]
