"""Suggestions from a query log."""

import csv

import pytest

from memori_sql import MemoriError

LIVE = "is_deleted = 0"
LOG = [
    *(f"SELECT count(*) FROM orders WHERE {LIVE} AND total > {it}" for it in range(3)),
    *(
        f"SELECT toYear(o.ts), SUM(o.total - o.tax) AS net_sales FROM orders o JOIN shops s ON s.id = o.shop "
        f"WHERE NOT is_deleted AND s.name = 'a; {it}' GROUP BY 1"
        for it in range(4)
    ),
    f"WITH o AS (SELECT * FROM orders) SELECT id FROM o WHERE {LIVE}",
    "SELECT id FROM orders",
    *["SELECT name FROM shops WHERE open = 1"] * 50,
    "SELECT FROM WHERE (",
    "DELETE FROM orders",
]
FOUND = ["orders.is_deleted = 0", "SUM(orders.total - orders.tax)", "shops.id = orders.shop"]


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.sql").write_text("-- it's the log\n" + ";\n".join(LOG))
    return tmp_path / "log.sql"


def test_the_usual_filters_expressions_and_joins_are_suggested_and_nothing_is_stored(memori, log):
    read = memori.import_queries(log)
    assert (read.queries, read.repeats, read.unparsed, read.others) == (10, 49, 1, 1)
    assert [it.sql for it in read.suggestions] == FOUND
    assert read.suggestions[0].summary == "8 of 9 queries on orders have this filter"
    assert (memori.suggestions(), memori.search()) == (list(read.suggestions), [])

    rule, metric, join = read.suggestions
    memori.accept(rule.id)
    assert memori.accept(metric.id).key == "net sales"
    memori.dismiss(join.id)
    assert memori.check("SELECT id FROM orders").repaired_sql == f"SELECT id FROM orders WHERE {LIVE}"
    assert memori.import_queries(log).suggestions == ()


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "utf-16"), ("\t", "utf-8")])
def test_a_history_is_read_from_csv(opened, sqlite_db, tmp_path, separator, encoding):
    with open(tmp_path / "history.csv", "w", encoding=encoding, newline="") as file:
        rows = [("query", "QUERY_TEXT"), *((at, it.replace(" FROM", "\r\nFROM")) for at, it in enumerate(LOG))]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [it.sql for it in opened(sqlite_db.url).import_queries("history.csv").suggestions] == FOUND


def test_a_folder_may_have_a_query_on_each_line(opened, sqlite_db, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "monday.sql").write_text("\n".join(LOG[:7]))
    assert [it.sql for it in opened(sqlite_db.url).import_queries("logs").suggestions] == FOUND


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"term,definition\na,b", "needs a column named query_text"),
        ("a.sql", b"SELECT 'caf\xe9'", "line 1: it is not text in utf-8"),
        ("a.sql", b"DROP TABLE t", "no query that can be parsed"),
        ("a.sql", None, "no such file"),
    ],
)
def test_a_file_that_is_no_log_is_refused(opened, sqlite_db, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(MemoriError, match=f"{name}.*{cause}"):
        opened(sqlite_db.url).import_queries(name)


def test_a_history_is_read_as_warehouses_write_it(opened, sqlite_db, tmp_path):
    table = "`my-project.shop.orders`"
    rows = [(f"(@P1 decimal(9,2))SELECT c{it}\\nFROM {table} WHERE {LIVE}", "SUCCESS") for it in range(5)]
    for it in range(9):
        rows += [(f"SELECT c{it} FROM shops WHERE stauts = 1", "FAIL"), (f"SELECT {it} FROM pg_class WHERE n = 1", "")]
        rows += [(f"SELECT name FROM shops WHERE open = 1 /* trace={it} */", "SUCCESS")]
    with open(tmp_path / "history.csv", "w", newline="") as file:
        csv.writer(file).writerows([("query_text", "execution_status"), *rows])
    memori = opened(sqlite_db.url)
    [found] = memori.import_queries("history.csv").suggestions
    memori.accept(found.id)
    assert [memori.check(f"SELECT 1 FROM {it}").ok for it in (table, "`my-project.old.orders`")] == [False, True]


def test_queries_may_be_parted_by_blank_lines(opened, sqlite_db, tmp_path):
    (tmp_path / "log.sql").write_text("\n\n".join(it.replace(" FROM", "\nFROM") for it in LOG[:7]))
    assert [it.sql for it in opened(sqlite_db.url).import_queries("log.sql").suggestions] == FOUND


@pytest.mark.parametrize("parameter", ["{{site}}", "${site}", "%{site}%", ":site"])
def test_a_dashboards_parameter_is_no_value(opened, sqlite_db, tmp_path, parameter):
    queries = (f"SELECT c{it} FROM orders WHERE site = '{parameter}' AND {LIVE};" for it in range(6))
    (tmp_path / "log.sql").write_text("\n".join(queries))
    assert [it.sql for it in opened(sqlite_db.url).import_queries("log.sql").suggestions] == FOUND[:1]
