"""Several schemas, views, dialects and sampled values."""

import duckdb
import pytest
from sqlalchemy import create_engine

from memori_sql import MemoriError
from memori_sql.sql import samples
from tests.support.database import Database
from tests.support.provider import extraction, operation

WAREHOUSE = """
    CREATE SCHEMA sales; CREATE SCHEMA archive;
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE sales.orders (id INTEGER, status TEXT, "isTest" BOOLEAN, "order" INTEGER, customer INTEGER);
    CREATE TABLE archive.orders (id INTEGER, status TEXT);
    INSERT INTO sales.orders VALUES (1, 'paid', false, 1, 1), (2, 'void', false, 1, 1), (3, 'paid', true, 0, 1);
    INSERT INTO archive.orders VALUES (1, 'old'), (2, 'old');
    CREATE VIEW paid AS SELECT id FROM sales.orders WHERE status = 'paid';
    CREATE VIEW everything AS SELECT o.id, o.status FROM sales.orders o;
    CREATE VIEW nested AS SELECT * FROM everything;
    CREATE VIEW ids AS SELECT id FROM sales.orders;
    CREATE VIEW firsts AS SELECT id, status FROM sales.orders ORDER BY id LIMIT 2;
"""


@pytest.fixture
def memori(make_on_sqlite):
    return make_on_sqlite()


@pytest.fixture(params=["postgres", "duckdb"])
def warehouse(request, tmp_path):
    if request.param == "postgres":
        database = request.getfixturevalue("whole_postgres_db")
        database.script(WAREHOUSE)
        return database
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute(WAREHOUSE)
    return Database(f"duckdb:///{tmp_path / 'shop.duckdb'}")


def outcome(memori, sql, **options):
    [verdict] = memori.check(sql, **options).verdicts
    return verdict.outcome


def test_every_schema_is_read_and_its_tables_are_kept_apart(memori, warehouse):
    views = {"paid", "everything", "nested", "ids", "firsts"}
    assert set(memori.sync_schema(warehouse.url).tables) == {"customers", "sales.orders", "archive.orders", *views}
    assert list(memori.sync_schema(warehouse.url, schemas=["ARCHIVE"]).tables) == ["archive.orders"]
    with pytest.raises(MemoriError, match=r"no schema 'sale'; it has .*sales"):
        memori.sync_schema(warehouse.url, schemas=["sale"])
    with pytest.raises(MemoriError, match="schemas must be a list"):
        memori.sync_schema(warehouse.url, schemas="sales")


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("only paid ones", "sales.orders.status = 'paid'"),
        ("only paid rows of sales.orders", "status = 'paid'"),
        ("only paid rows of sales.orders", "orders.status = 'paid'"),
    ],
)
def test_a_rule_holds_for_its_own_schemas_table_alone(memori, warehouse, text, fragment):
    memori.sync_schema(warehouse.url)
    assert memori.add(text, sql=fragment).tables == ("sales.orders",)
    assert outcome(memori, "SELECT id FROM archive.orders") == "not applicable"
    both = "SELECT sales.orders.id FROM sales.orders JOIN archive.orders ON sales.orders.id = archive.orders.id"
    assert outcome(memori, f"{both} WHERE archive.orders.status = 'paid'") == "violated"
    aliased = "SELECT s.id FROM sales.orders s JOIN archive.orders a ON s.id = a.id"
    for sql in (aliased, both) if warehouse.is_postgres else (aliased,):
        assert warehouse.column(memori.check(sql).repaired_sql) == [1]


def test_qualified_names_are_told_apart_without_a_catalog(memori):
    memori.add("only paid ones", sql="sales.orders.status = 'paid'")
    outcomes = [outcome(memori, f"SELECT id FROM {it}") for it in ("archive.orders", "db.sales.orders", "orders")]
    assert outcomes == ["not applicable", "violated", "violated"]


def test_the_default_schemas_table_is_the_same_with_its_qualifiers(memori, warehouse):
    memori.sync_schema(warehouse.url)
    memori.add("only named ones", sql="customers.name IS NOT NULL")
    [(database, schema)] = warehouse.rows("SELECT current_database(), current_schema()")
    for table in ("customers", f"{schema}.customers", f"{database}.{schema}.CUSTOMERS"):
        assert outcome(memori, f"SELECT id FROM {table}") == "violated"


def test_tables_whose_names_differ_in_case_are_two_on_postgres(memori, whole_postgres_db):
    whole_postgres_db.script('CREATE TABLE "Orders" (status TEXT); CREATE TABLE orders (status TEXT)')
    assert sorted(memori.sync_schema(whole_postgres_db.url).tables) == ["Orders", "orders"]
    memori.add("only paid ones", sql="\"Orders\".status = 'paid'")
    assert [outcome(memori, f"SELECT * FROM {it}") for it in ('"Orders"', "Orders")] == ["violated", "not applicable"]


def test_a_repair_quotes_the_columns_that_need_it(memori, warehouse):
    memori.sync_schema(warehouse.url)
    memori.add("never test orders", sql="sales.orders.isTest = false")
    memori.add("only ranked orders", sql="sales.orders.order > 0")
    assert warehouse.column(memori.check("SELECT id FROM sales.orders ORDER BY id").repaired_sql) == [1, 2]


def test_a_filter_that_cannot_be_added_does_not_stop_the_others(memori, warehouse):
    memori.sync_schema(warehouse.url)
    memori.add("only paid orders", sql="sales.orders.status = 'paid'")
    hidden = memori.add("only ranked orders", sql="sales.orders.order > 0")
    check = memori.check("SELECT id FROM everything ORDER BY id")
    assert (warehouse.column(check.repaired_sql), [it.memory for it in check.remaining]) == ([1, 3], [hidden])


def test_views_are_checked_through_their_definitions(memori, warehouse):
    memori.sync_schema(warehouse.url)
    memori.add("only paid orders", sql="sales.orders.status = 'paid'")
    assert outcome(memori, "SELECT id FROM paid") == "obeyed"
    assert outcome(memori, "SELECT id FROM nested n WHERE n.status = 'paid'") == "obeyed"
    assert warehouse.column(memori.check("SELECT id FROM nested ORDER BY id").repaired_sql) == [1, 3]
    for view in ("ids", "firsts"):  # one hides the column, and the other has chosen its rows already
        check = memori.check(f"SELECT id FROM {view}")
        assert (len(check.remaining), check.repaired_sql) == (1, None)


@pytest.mark.parametrize(
    ("dialect", "fragment", "sql", "repaired"),
    [
        (None, "loans.ok = 1", "SELECT id FROM `p.d.loans`", "SELECT id FROM `p.d.loans` WHERE ok = 1"),
        (
            None,
            "loans.ok = 1",
            "SELECT 1 FROM `p.d.loans` JOIN `p.d.cards` c ON TRUE",
            "SELECT 1 FROM `p.d.loans` JOIN `p.d.cards` c ON TRUE WHERE `loans`.ok = 1",
        ),
        (None, "`p.d.loans`.ok = 1", "SELECT id FROM p.d.loans", "SELECT id FROM p.d.loans WHERE ok = 1"),
        (
            "clickhouse",
            "toYear(loans.ts) >= 2020 AND ifNull(loans.ok, 0) = 1",
            "SELECT id FROM loans FINAL SETTINGS max_threads = 1",
            "SELECT id FROM loans FINAL WHERE toYear(ts) >= 2020 AND ifNull(ok, 0) = 1 SETTINGS max_threads = 1",
        ),
        (
            "spark",
            "loans.ok = 1",
            "SELECT id FROM loans DISTRIBUTE BY id SORT BY id",
            "SELECT id FROM loans WHERE ok = 1 DISTRIBUTE BY id SORT BY id",
        ),
        (
            "mysql",
            "loans.ts > DATE_SUB(NOW(), INTERVAL 1 YEAR) AND loans.ok",
            "SELECT id FROM loans LOCK IN SHARE MODE",
            "SELECT id FROM loans WHERE ts > DATE_SUB(NOW(), INTERVAL 1 YEAR) AND ok LOCK IN SHARE MODE",
        ),
    ],
)
def test_a_repair_is_written_as_the_dialect_needs(memori, dialect, fragment, sql, repaired):
    memori.add("only good ones", kind="rule", sql=fragment)
    assert memori.check(sql, dialect=dialect).repaired_sql == repaired


def test_values_are_read_only_when_asked_for_and_extraction_sees_them(make_on_sqlite, provider, chat, tmp_path):
    bank = Database(f"sqlite:///{tmp_path / 'bank.db'}")
    bank.script("CREATE TABLE loans (id INTEGER, status TEXT, name TEXT, token TEXT)")
    rows = (f"({it}, '{'APPR' if it % 3 else 'REJ'}', 'client {it}', 'sk-{'a1B2' * 10}')" for it in range(30))
    bank.script(f"INSERT INTO loans VALUES {', '.join(rows)}")
    memori = make_on_sqlite().enable()
    assert memori.sync_schema(bank.url).values == {}
    assert memori.sync_schema(bank.url, sample_values=True).values == {"loans.status": ["APPR", "REJ"]}
    memori.sync_schema(bank.url, level="user")
    provider.extracts.append(extraction(operation("Only approved loans", kind="rule", quote="only approved")))
    chat("only approved from now on", "OK")
    assert memori.flush()
    assert "status TEXT /* holds 'APPR', 'REJ' */" in provider.extractions[-1].text


def test_sampling_reads_a_limited_number_of_rows_for_a_limited_time(memori, warehouse, monkeypatch, caplog):
    monkeypatch.setattr(samples, "_MOST_ROWS", 1)
    found = memori.sync_schema(warehouse.url, schemas=["sales", "archive"], sample_values=True)
    assert found.values == {"sales.orders.status": ["paid"], "archive.orders.status": ["old"]}
    monkeypatch.setattr(samples, "_SECONDS", 0)
    assert memori.sync_schema(warehouse.url, sample_values=True).values == {}
    assert "sampling stopped" in caplog.text


def test_a_schema_that_the_role_may_not_use_is_left_out(memori, whole_postgres_db):
    role = f"role_{whole_postgres_db.engine.url.database}"
    whole_postgres_db.script(f"{WAREHOUSE} CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA sales TO {role}")
    tables = memori.sync_schema(create_engine(whole_postgres_db.engine.url.set(username=role))).tables
    assert ("sales.orders" in tables, "archive.orders" in tables) == (True, False)
