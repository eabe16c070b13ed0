"""`enforce` and a repair give the rows that the query gives once the excluded rows are deleted, or they give none."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import StaticPool, create_engine, text

from memori_sql import RuleError

BANK = """CREATE TABLE clients (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE loans (id INTEGER, status TEXT, client INTEGER, closed INTEGER, props {json});
    CREATE TABLE payments (id INTEGER, status TEXT, client INTEGER, closed INTEGER, props {json});
    INSERT INTO clients VALUES (1, 'a'), (2, 'test b'), (3, 'c'), (4, NULL), (5, 'e');
    INSERT INTO loans VALUES (1, 'ok', 1, NULL, NULL), (2, 'ok', 2, NULL, '{{"istest": 1}}'), (3, 'OK', 1, NULL, NULL),
        (4, 'bad', 3, NULL, NULL), (5, NULL, 3, NULL, NULL), (6, 'ok', 3, 1, NULL), (7, 'ok', 9, NULL, '{{}}'),
        (8, 'ok', 5, NULL, '{{"isTest": 1}}');
    INSERT INTO payments VALUES (11, 'sent', 1, 1, '{{"isTest": 1}}'), (12, 'ok', 3, NULL, NULL);
    CREATE VIEW everything AS SELECT * FROM loans;
    CREATE VIEW folded AS SELECT * FROM loans WHERE lower(status) = 'ok';
    CREATE VIEW halves AS SELECT * FROM loans WHERE id < 4 UNION ALL SELECT * FROM loans WHERE id >= 4;
    CREATE VIEW movements AS SELECT * FROM loans UNION ALL SELECT * FROM payments;
    CREATE VIEW all_movements AS SELECT * FROM movements;
    CREATE VIEW clean_movements AS SELECT * FROM payments UNION
        SELECT * FROM loans WHERE status = 'ok' AND closed IS NULL AND props->>'isTest' IS NULL;
    CREATE VIEW unpaid AS SELECT * FROM payments EXCEPT SELECT * FROM loans;
    CREATE VIEW paid_for AS SELECT p.id, l.status, l.client, l.closed, l.props
        FROM payments p LEFT JOIN everything l ON l.client = p.client"""
VISITS = """CREATE TABLE visits (id INTEGER, kind TEXT, device STRUCT(kind TEXT, os STRUCT(beta BOOLEAN)));
    CREATE TABLE pages (visit INTEGER, kind TEXT);
    INSERT INTO visits VALUES (1, 'bot', ('phone', row(false))), (2, 'phone', ('bot', row(false))),
        (3, 'phone', ('phone', row(true))), (4, 'phone', NULL);
    INSERT INTO pages VALUES (1, 'bot'), (2, 'home'), (3, 'home');
    CREATE VIEW traffic AS SELECT * FROM visits"""
RULES = [
    ("loans", "loans.status = 'ok' AND loans.closed IS NULL"),
    ("loans", "loans.props->>'isTest' IS NULL"),
    ("clients", "clients.name NOT LIKE 'test%'"),
]


class Bank:
    def __init__(self, memori, engine, script, rules):
        self._memori, self._engine, self._rules = memori, engine, rules
        with engine.begin() as connection:
            for statement in script.split(";"):
                connection.exec_driver_sql(statement)
        memori.sync_schema(engine)
        for number, (table, sql) in enumerate(rules):
            memori.add(f"rule {number} on {table}", kind="rule", sql=sql, level="namespace", locked=True)
        self._guarded = engine.execution_options()
        self._guard = memori.enforce(self._guarded)

    def expected(self, sql, **parameters):
        with self._engine.connect() as connection:  # and rolled back
            for table, rule in self._rules:
                connection.execute(text(f"DELETE FROM {table} WHERE ({rule}) IS NOT TRUE"))
            return Counter(connection.execute(text(sql), parameters).all())

    def enforced(self, sql, **parameters):
        with self._guarded.connect() as connection:
            return Counter(connection.execute(text(sql), parameters).all())

    def repaired(self, sql, **parameters):
        """The rows of the repair. It may have left a rule out, so the other rows are deleted here too."""
        repaired = self._memori.check(sql).repaired_sql
        return repaired and self.expected(repaired, **parameters)


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def engine(request):
    urls = {"sqlite": "sqlite://", "duckdb": "duckdb:///:memory:"}
    url = urls.get(request.param) or request.getfixturevalue("whole_postgres_db").engine.url
    engine = create_engine(url, poolclass=StaticPool)
    yield engine
    engine.dispose()


@pytest.fixture
def memory(opened, sqlite_db):
    return opened(sqlite_db.url)


@pytest.fixture
def bank(memory, engine):
    return Bank(memory, engine, BANK.format(json="JSONB" if engine.name == "postgresql" else "JSON"), RULES)


def conditions(*tests):
    return st.recursive(
        st.sampled_from(tests),
        lambda it: st.builds("({}) {} ({})".format, it, st.sampled_from(["AND", "AND", "OR"]), it),
        max_leaves=3,
    )


SOURCES = [
    *(f"{it} l" for it in ("loans", "recent", "everything", "folded", "halves", "clean_movements")),
    *(f"{it} l" for it in ("movements", "all_movements", "unpaid", "paid_for")),
    "(SELECT * FROM loans x ORDER BY id DESC LIMIT 3) l",
    "(SELECT * FROM loans x UNION ALL SELECT * FROM payments y) l",
    *(f"clients c {it} JOIN loans l ON l.client = c.id" for it in ("", "LEFT", "RIGHT", "FULL")),
    *(f"clients c LEFT JOIN {it} l ON l.client = c.id" for it in ("recent", "everything")),
    "clients c LEFT JOIN loans l ON l.client = c.id AND l.status = 'ok'",
    "clients c LEFT JOIN loans l ON l.client = c.id OR l.id = c.id",
    "clients c LEFT JOIN loans l USING (id)",
    "payments p LEFT JOIN (clients c JOIN loans l ON l.client = c.id) ON p.client = c.id",
    "loans l LEFT JOIN clients c ON l.client = c.id RIGHT JOIN payments p ON p.client = l.client",
]
LOAN_QUERIES = st.builds(
    "WITH recent AS (SELECT * FROM loans r WHERE id > 1) SELECT {} FROM {} WHERE {}".format,
    st.sampled_from(["l.id", "count(*)", "l.id, (SELECT count(*) FROM loans z)", "l.id, count(*) OVER ()"]),
    st.sampled_from(SOURCES),
    conditions(
        "1 = 1",
        "l.status = 'ok'",
        "l.status = :status",
        "l.status = 'bad'",
        "lower(l.status) = 'ok'",
        "l.status LIKE 'ok'",
        "l.closed IS NULL",
        "l.id IS NULL",
        "l.id > 2",
        "(l.props->>'isTest') IS NULL",
        "(l.props->>'istest') IS NULL",
        "l.client IN (SELECT id FROM clients c2)",
        "NOT EXISTS (SELECT 1 FROM loans m WHERE m.client = l.client AND m.status = 'bad')",
    ),
)


def assert_same_rows(bank, queries, examples):
    outcomes = Counter()

    @settings(max_examples=examples)
    @given(queries, st.sampled_from(["ok", "bad", "OK"]))
    def agrees(query, status):
        expected = bank.expected(query, status=status)
        try:
            assert bank.enforced(query, status=status) == expected
            outcomes["ran"] += 1
        except RuleError:
            outcomes["refused"] += 1
        if (repaired := bank.repaired(query, status=status)) is not None:
            assert repaired == expected
            outcomes["repaired"] += 1

    agrees()
    assert min(outcomes["ran"], outcomes["repaired"]) > 2 * outcomes["refused"]


def test_queries_over_joins_json_and_views_of_unions(bank):
    assert_same_rows(bank, LOAN_QUERIES, 100)


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
@pytest.mark.parametrize("table", ["visits.", "main.visits.", ""])
def test_queries_under_rules_on_the_fields_of_a_struct(memory, engine, table):
    rules = [("visits", f"{table}device.kind <> 'bot'"), ("visits", f"NOT {table}device.os.beta")]
    queries = st.builds(
        "SELECT v.id FROM {} WHERE {}".format,
        st.sampled_from(
            [
                "visits v",
                "traffic v",
                "(SELECT * FROM visits) v",
                "pages device LEFT JOIN visits v ON v.id = device.visit",
                "pages p FULL JOIN visits v ON v.id = p.visit",
            ]
        ),
        conditions("1 = 1", "v.kind <> 'bot'", "v.device.kind <> 'bot'", "v.device.kind > 'a'", "NOT v.device.os.beta"),
    )
    assert_same_rows(Bank(memory, engine, VISITS, rules), queries, 25)


def test_these_are_not_refused(bank):
    for sql in (
        "SELECT c.id, c.name, count(l.id) FROM loans l LEFT JOIN clients c ON c.id = l.client GROUP BY c.id, c.name",
        "SELECT id FROM clients c WHERE NOT EXISTS (SELECT 1 FROM loans WHERE client = c.id AND status = 'bad')",
        "SELECT id FROM clients WHERE id NOT IN (SELECT client FROM loans WHERE status = 'bad')",
        "SELECT id FROM clients EXCEPT SELECT client FROM loans WHERE status = 'bad'",
        "SELECT c.id, l.id FROM clients c LEFT JOIN loans l ON l.client = c.id AND l.status = 'bad'",
        "SELECT id FROM halves",
        "SELECT id FROM clean_movements",
        "SELECT id FROM movements WHERE status = 'ok' AND closed IS NULL AND (props->>'isTest') IS NULL",
        "SELECT a FROM (SELECT id AS a, status AS format FROM loans) t, clients WHERE format = 'ok' OR a = 1",
        """WITH RECURSIVE r AS (SELECT id, status FROM loans UNION ALL SELECT id + 100, 'ok' FROM r WHERE id < 100)
            SELECT id FROM r WHERE status = 'ok'""",
    ):
        assert bank.enforced(sql) == bank.expected(sql), sql


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
def test_a_query_that_groups_by_a_key_still_runs(bank):
    for joined in (
        "loans l LEFT JOIN clients c ON c.id = l.client",
        "loans l LEFT JOIN clients c USING (id)",
        "loans l FULL JOIN clients c ON c.id = l.client",
        "clients c RIGHT JOIN loans l ON c.id = l.client",
    ):
        for outputs in ("c.name, count(*)", "upper(name) AS shown, max(l.id)", "count(*)"):
            sql = f"SELECT {outputs} FROM {joined} GROUP BY c.id ORDER BY c.name"
            assert bank.enforced(sql) == bank.repaired(sql) == bank.expected(sql), sql
