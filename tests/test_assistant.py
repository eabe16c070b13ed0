from datetime import date, datetime
from decimal import Decimal

import pytest
from sqlalchemy import create_engine, text
from typer.testing import CliRunner

from memori_sql import Assistant, MemoriError
from memori_sql.apps.assistant import trials
from memori_sql.apps.cli import app
from memori_sql.sql import runner, sources
from tests.support.database import Database
from tests.support.provider import Failure, extraction, operation

BANK = """CREATE TABLE loans (id INTEGER, amount INTEGER, status TEXT);
    INSERT INTO loans VALUES (1, 10, 'approved'), (2, 20, 'approved'), (3, 40, 'rejected');"""
APPROVED = {"text": "only approved loans", "sql": "loans.status = 'approved'"}
GOOD = "SELECT sum(amount) AS total FROM loans WHERE status = 'approved'"
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def source(request, tmp_path):
    if request.param == "duckdb":
        with pytest.importorskip("duckdb").connect(tmp_path / "bank.duckdb") as connection:
            connection.execute(BANK)
        return f"duckdb:///{tmp_path / 'bank.duckdb'}"
    is_sqlite = request.param == "sqlite"
    database = Database(f"sqlite:///{tmp_path / 'bank.db'}") if is_sqlite else request.getfixturevalue("postgres_db")
    database.script(BANK)
    return database.url


only_sqlite = pytest.mark.parametrize("source", ["sqlite"], indirect=True)


@pytest.fixture
def memory(make_on_sqlite):
    return make_on_sqlite()


@pytest.fixture
def asking(memory, provider, source):
    def ask(question, *answers, database=source, user_id=None, **options):
        provider.answers += answers
        route = dict(provider.route)
        assistant = Assistant(memory, database, model=route.pop("model"), model_options=route, **options)
        return assistant.ask(question, user_id=user_id)

    return ask


def test_it_reads_the_schema_asks_with_memory_runs_the_query_and_says_what_it_applied(asking, memory, provider):
    rule = memory.add(**APPROVED)
    answer = asking("Total lent?", f"```sql\n{GOOD};\n```")
    assert (answer.sql, answer.columns, answer.rows, answer.applied) == (GOOD, ("total",), ((30,),), (rule,))
    assert "CREATE TABLE loans (\n  id INTEGER,\n  amount INTEGER,\n  status " in provider.last.text
    assert "only approved loans" in provider.last.block


@only_sqlite
def test_a_query_that_finds_nothing_is_no_example(asking, memory):
    assert asking("Total lent?", "SELECT sum(amount), count(*) FROM loans WHERE status = 'lent'").rows == ((None, 0),)
    assert memory.flush()
    assert memory.search(kind="example") == []


def test_it_gains_an_example_and_a_fix(asking, memory, provider):
    asking("Total lent?", GOOD.replace("amount", "amt"), GOOD)
    assert memory.flush()
    asking("Total lent to date?", GOOD.replace("amount)", "amt + 0)"), GOOD)
    assert (GOOD in provider.calls[-2].block, "became «sum(amount)" in provider.last.block) == (True, True)


@only_sqlite
@pytest.mark.parametrize(
    ("reply", "cause"), [("DELETE FROM loans", "only a SELECT"), ("SELECT * FROM memori_audit", "memory's own tables")]
)
def test_a_write_or_a_look_at_the_memory_is_refused(asking, sqlite_db, reply, cause):
    assert cause in asking("Well?", reply, database=sqlite_db.url, max_attempts=1).error


@only_sqlite
def test_a_stale_view_and_a_virtual_table_are_no_obstacle(asking, source):
    Database(source).script("CREATE TABLE old (a); CREATE VIEW stale AS SELECT a FROM old; DROP TABLE old")
    assert asking("Values?", "SELECT value FROM json_each('[1, 2]')").rows == ((1,), (2,))


@only_sqlite
def test_two_assistants_on_two_databases_each_keep_their_rules(memory, provider, source, tmp_path):
    Database(shop := f"sqlite:///{tmp_path / 'shop.db'}").script("CREATE TABLE orders (id)")
    memory.add(**APPROVED)
    options = {name: value for name, value in provider.route.items() if name != "model"}
    bank, other = (Assistant(memory, it, model="openai/scripted", model_options=options) for it in (source, shop))
    assert [it.ask("How many?").rows for it in (bank, other, bank)][::2] == [((2,),)] * 2


def test_an_error_is_sent_back_and_the_retry_is_one_turn(asking, memory, provider, sqlite_db):
    memory.add(**APPROVED)
    answer = asking("Total lent?", GOOD.replace("amount", "amt"), GOOD)
    assert (answer.rows, answer.attempts, answer.error) == (((30,),), 2, None)
    assert "amt" in provider.last.body["messages"][-1]["content"]
    assert "only approved loans" in provider.last.block
    assert [turn.steps for turn in sqlite_db.turns()] == [2]


def test_a_missing_filter_is_added_and_a_contrary_one_is_sent_back(asking, memory, provider):
    memory.add(**APPROVED)
    repaired = asking("Total amount of loans?", "SELECT sum(amount) AS total FROM loans")
    assert (repaired.sql, repaired.rows, repaired.repaired, repaired.attempts) == (GOOD, ((30,),), True, 1)
    retried = asking("Total lent?", GOOD.replace("approved", "rejected"), GOOD)
    assert (retried.rows, retried.attempts) == (((30,),), 2)
    assert "only approved loans" in provider.last.body["messages"][-1]["content"]


@only_sqlite
def test_a_lasting_violation_is_run_and_flagged_unless_the_rule_is_locked(asking, memory):
    wrong = GOOD.replace("approved", "rejected")
    memory.add(**APPROVED)
    answer = asking("Total lent?", wrong, wrong, max_attempts=2)
    assert (answer.rows, answer.check.ok, answer.applied) == (((40,),), False, ())
    memory.add(**APPROVED, level="namespace", locked=True)
    answer = asking("Total lent?", wrong, wrong, max_attempts=2)
    assert answer.rows == ()
    assert "only approved loans" in answer.error


@only_sqlite
def test_with_confirm_a_declined_preference_is_left_out_of_that_question(asking, memory, provider):
    rule, offered = memory.add(**APPROVED), []
    everything = "SELECT sum(amount) FROM loans"
    declined = asking("Total lent?", everything, confirm=offered.append)
    assert (offered, declined.rows, provider.last.block) == ([rule], ((70,),), "")
    assert memory.explain().memories[0].verdict.outcome == "waived"
    assert asking("Total lent?", everything, GOOD, confirm=lambda _: True).rows == ((30,),)


@only_sqlite
def test_what_is_taught_is_applied_later_and_to_nobody_else(asking, memory, provider):
    taught = asking("From now on, only approved loans.", "Understood.")
    assert (taught.text, taught.sql, taught.error) == ("Understood.", None, None)
    assert memory.flush()
    for user, is_given in (("default", True), ("other", False)):
        asking("Total lent?", GOOD, user_id=user)
        assert ("only approved loans" in provider.last.block) is is_given


@only_sqlite
def test_the_model_is_asked_about_a_filter_that_the_question_may_have_lifted(asking, memory, provider):
    memory.add(**APPROVED)
    everything = "SELECT sum(amount) FROM loans"
    lifted = asking("Summe, ausnahmsweise mit den abgelehnten?", everything, "KEEP")
    assert (lifted.sql, lifted.rows, lifted.repaired, lifted.check.ok) == (everything, ((70,),), False, True)
    assert "only approved loans" in provider.last.body["messages"][-1]["content"]
    forgotten = asking("Wie viel haben wir verliehen?", everything, GOOD)
    assert (forgotten.rows, forgotten.attempts) == (((30,),), 2)


@only_sqlite
def test_the_model_cannot_keep_a_query_that_goes_against_a_locked_rule(asking, memory):
    memory.add(**APPROVED, level="namespace", locked=True)
    assert asking("Total rejected?", GOOD.replace("approved", "rejected"), "KEEP").rows == ()


def test_rows_are_capped_and_a_slow_query_is_stopped(asking):
    answer = asking("All of them?", "SELECT id FROM loans WHERE status LIKE '%e%' ORDER BY id", max_rows=2)
    assert (answer.rows, answer.truncated) == (((1,), (2,)), True)
    assert "stopped after 0.2 s" in asking("Count for ever", ENDLESS, timeout=0.2, max_attempts=1).error


@only_sqlite
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 FROM loans; DELETE FROM loans",
        "WITH gone AS (DELETE FROM loans RETURNING *) SELECT * FROM gone",
        "WITH t AS (SELECT 1) DELETE FROM loans",
        "SELECT * INTO copied FROM loans",
        "SELECT * FROM loans FOR UPDATE",
        "SELECT pg_terminate_backend(1) FROM loans",
        "SELECT * FROM read_csv('notes.csv')",
    ],
)
def test_the_parser_refuses_whatever_is_not_one_plain_query(asking, sql):
    answer = asking("Go", f"```sql\n{sql}\n```", max_attempts=1)
    assert "allowed" in answer.error or "exactly one" in answer.error


@pytest.mark.parametrize("as_engine", [False, True])
def test_the_connection_refuses_writes_by_itself_and_is_left_as_it_was(source, as_engine):
    engine = create_engine(sources.engine_for(source).url) if as_engine else sources.engine_for(source)
    for sql in ("DELETE FROM loans", "WITH t AS (SELECT 1) DELETE FROM loans RETURNING id", "DROP TABLE loans"):
        with pytest.raises(runner.QueryError):
            runner.run(engine, sql, seconds=30, most_rows=9)
    assert runner.run(engine, "SELECT count(*) FROM loans", seconds=30, most_rows=9).rows == ((3,),)
    if as_engine:
        with engine.begin() as connection:
            connection.execute(text("DELETE FROM loans"))
        engine.dispose()


@pytest.mark.parametrize("source", ["postgres"], indirect=True)
def test_each_user_can_have_their_own_credentials(asking, source, postgres_db):
    schema = source.rpartition("%3D")[2]
    postgres_db.script(f"CREATE ROLE {schema} LOGIN PASSWORD 'pw'; GRANT USAGE ON SCHEMA {schema} TO {schema}")
    urls = {"lead": source, "intern": postgres_db.engine.url.set(username=schema, password="pw")}
    assert asking("Total?", GOOD, database=urls.get, user_id="lead").rows == ((30,),)
    assert "permission denied" in asking("Total?", GOOD, database=urls.get, user_id="intern", max_attempts=1).error


@only_sqlite
def test_wrong_arguments_and_a_model_that_is_down_raise(asking):
    with pytest.raises(MemoriError, match="max_rows must be more than 0"):
        asking("Total?", max_rows=0)
    with pytest.raises(MemoriError, match="question must not be empty"):
        asking(" ")
    with pytest.raises(MemoriError, match="openai/scripted"):
        asking("Total?", Failure(401))


@pytest.fixture
def command(source, sqlite_db, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_MODEL", "openai/scripted")
    monkeypatch.setenv("MEMORI_API_BASE", provider.route["api_base"])
    return lambda *arguments, **options: CliRunner().invoke(
        app, [*arguments, "--source", source, "--database", sqlite_db.url, "--create"], **options
    )


@only_sqlite
def test_the_ask_command_shows_a_table_as_text_and_fails_with_the_query(command, memory, provider):
    memory.add(**APPROVED)
    provider.answers.append("SELECT sum(amount) AS total, '[red]' || char(27) || '[2J' AS note FROM loans")
    shown = command("ask", "Total amount?")
    assert shown.exit_code == 0, shown.output
    assert "│    30 │ [red] [2J │" in shown.output
    assert "Applied: only approved loans" in shown.output
    provider.default_answer = "SELECT nothing_here FROM loans"
    failed = command("ask", "Total lent?")
    assert (failed.exit_code, failed.stderr.splitlines()[0]) == (1, "Error: no such column: nothing_here")


@only_sqlite
def test_the_chat_command_learns_confirms_explains_and_survives_errors(command, provider):
    provider.extracts.append(extraction(operation(APPROVED["text"], kind="rule", sql=APPROVED["sql"])))
    provider.answers += [GOOD, Failure(401), GOOD, "SELECT sum(amount) FROM loans"]
    assert command("chat", input="From now on, only approved loans.\nTotal?\n").exit_code == 0
    shown = command("chat", "--confirm", input="Total?\ny\n/why\nTotal?\nn\n/quit\n")
    assert shown.exit_code == 0, shown.output
    assert shown.output.count("Apply “only approved loans”?") == 2
    assert "[standing, injected; obeyed in WHERE;" in shown.output
    assert " 70 │" in shown.output


def test_the_commands_say_what_is_missing(tmp_path):
    for arguments, cause in (([], "no model is named"), (["--model", "x"], "does not exist")):
        failed = CliRunner().invoke(app, ["ask", "Total?", "--source", "sqlite:///typo.db", *arguments])
        assert (failed.exit_code, cause in failed.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


@only_sqlite
@pytest.mark.parametrize(
    "reply",
    [
        f"UPDATE loans SET amount = 0; {GOOD}",
        f"```sql\nUPDATE loans SET amount = 0;\n{GOOD};\n```",
        f"```sql\nupdate loans set amount = 0\n```\nThen:\n```sql\n{GOOD}\n```",
        f"INSERT INTO totals {GOOD}",
        f"Sure:\ninsert into totals\n\n{GOOD}",
        "delete from loans",
        "DELETE FROM loans WHERE id IN (SELECT id FROM loans)",
        '{"sql": "DELETE FROM loans WHERE id IN (SELECT id FROM loans)"}',
        f"{GOOD}; drop table loans",
        f"{GOOD}; {GOOD}",
    ],
)
def test_a_reply_that_is_not_one_query_is_refused_whole(asking, reply):
    answer = asking("Go", reply, max_attempts=1)
    assert (answer.rows, "only a SELECT" in answer.error or "exactly one" in answer.error) == ((), True)


@only_sqlite
@pytest.mark.parametrize(
    "reply",
    [
        f"<reasoning>\n```sql\nSELECT 1 FROM loans\n```\n</reasoning>\n{GOOD}",
        f"SELECT 1 FROM loans might do. Or DELETE it.\n</think>\n{GOOD}",
        f"First try:\nSELECT 1 FROM loans\n\nBetter:\n{GOOD}\n\nThis will update as loans arrive.",
    ],
)
def test_the_final_query_is_run_and_no_draft(asking, reply):
    assert asking("Total lent?", reply).sql == GOOD


@only_sqlite
def test_a_model_that_hangs_or_says_nothing_is_reported(asking, provider):
    assert "answered nothing" in asking("Total?", lambda _: " ").error
    provider.gate.clear()
    with pytest.raises(MemoriError, match=r"no answer within 0\.3 s|imeout|timed out"):
        asking("Total?", lambda _: provider.gate.wait(60) and GOOD, model_timeout=0.3)


@only_sqlite
def test_a_query_that_merely_ran_is_not_called_verified_nor_kept_against_a_definition(asking, memory):
    memory.add("big means an amount over 15")
    asking("How many big loans?", "SELECT count(*) FROM loans WHERE amount > 30")
    asking("Total lent?", GOOD)
    assert memory.flush()
    assert [it.sql for it in memory.search(kind="example")] == [GOOD]
    assert "nobody has verified it: Total lent?" in memory.recall("Total lent?").text


@pytest.mark.parametrize(
    ("rows", "others", "are_same"),
    [
        ([(1, "a"), (2, "b")], [("b", Decimal("2.0")), ("a", 1.0)], True),
        ([(3_000_000, date(2026, 1, 1))], [(2_999_999.9999999995, datetime.fromisoformat("2026-01-01"))], True),
        ([(1, "a"), (2, "b")], [(2, "a"), (1, "b")], False),
        ([(1_234_567.89,)], [(1_234_567.88,)], False),
        ([(2**53,)], [(2**53 + 1,)], False),
        ([(1,), (1,)], [(1,)], False),
    ],
)
def test_rows_are_compared_exactly_but_for_order_and_rounding_noise(rows, others, are_same):
    assert trials.are_same_rows(rows, others) is are_same
