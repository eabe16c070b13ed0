"""Tables of terms and of solved questions, as people save them."""

import io
import json
from pathlib import Path

import openpyxl
import pytest

TERMS = {"Café rate": "share of cafés, in “percent”", "NO": "1.10"}
ROWS = [("term", "definition"), *TERMS.items()]
CLEAN = 'term,definition\nCafé rate,"share of cafés, in “percent”"\nNO,1.10\n'


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


FILES = {
    "clean.csv": CLEAN,
    **{f"{name}.csv": CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "windows.csv": CLEAN.replace("\n", "\r\n"),
    "old mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + "\n".join(map(";".join, ROWS)),
    "tabs.txt": "\n".join(map("\t".join, ROWS)),
    "titled.csv": f'"Our" glossary, 2026\n,\n\n{CLEAN}\n,,\n'.replace("\nNO", "\n\nterm,definition\nNO"),
    "turned.csv": " Notes ; DEFINITION ;Term\nx; share of cafés, in “percent” ;Café rate\n;1.10;NO\n;1.10;NO",
    "book.xlsx": workbook([["Read me"]], [["Glossary"], [], *([None, *row] for row in ROWS)]),
    "table.md": "| term | definition |\n|---|:--|\n" + "".join(f"| {a} | {b} |\n" for a, b in TERMS.items()),
    "named.csv": CLEAN.replace("term,", "term_name,"),
    "children.yaml": "- term: NO\n  definition: 1.10\n  children:\n"
    "  - <<: {definition: 'share of cafés, in “percent”'}\n    term: Café rate\n",
    "list.json": json.dumps([{"Term": term, "definition": text, "tags": []} for term, text in TERMS.items()]),
    "wrapped.json": json.dumps({"name": "Ours", "terms": [{"term": a, "definition": b} for a, b in TERMS.items()]}),
    "mapping.json": '{"Café rate": "share of cafés, in “percent”", "NO": 1.10}',
    "lines.jsonl": "\n".join(json.dumps({"term": term, "definition": text}) for term, text in TERMS.items()),
    "mapping.yaml": "glossary:\n  Café rate:\n    definition: share of cafés, in “percent”\n  NO: 1.10\n",
    "list.yml": "- term: Café rate\n  definition: >\n    share of cafés,\n    in “percent”\n"
    "- {term: NO, definition: 1.10}\n",
}


@pytest.fixture
def importing(run_on, make_on_sqlite, sqlite_db):
    make_on_sqlite().close()

    def run(name, content, *options, **expected):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return run_on(sqlite_db)("import", name, *options, **expected)

    run.stored = lambda: dict(sqlite_db.rows("SELECT key, text FROM memori_long_term_memory WHERE status = 'active'"))
    return run


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it_reads_like_a_clean_one(importing, name):
    assert "2 added" in importing(name, FILES[name]).stdout
    assert importing.stored() == {term: f"{term}: {text}" for term, text in TERMS.items()}


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("gb18030", "高风险,信用评分低于六百五十分的贷款"),
        ("cp1251", "Выручка,сумма всех продаж за месяц"),
        ("cp1252", "Café,5 €"),
    ],
)
def test_a_legacy_encoding_is_read_once_it_is_named(importing, encoding, row):
    content = f"term,definition\n{row}\n".encode(encoding)
    assert "--encoding" in importing("terms.csv", content, code=1).stderr
    importing("terms.csv", content, "--encoding", encoding)
    assert list(importing.stored().values()) == [row.replace(",", ": ")]


@pytest.mark.parametrize(
    ("name", "content", "causes"),
    [
        (
            "a.csv",
            "term,definition\nA,one\nB,\nC,x,y\n\nA,two\n",
            ["line 3: the definition is", "line 4: it has more", "line 6: line 2 gives"],
        ),
        ("a.csv", 'term,definition\nA,one\nB,"open\nC,three\n', ["line 3: a quotation mark"]),
        ("a.csv", "term,definition,term\nA,one,B\n", ["two columns for term"]),
        ("a.csv", f"term,definition\nA,one\nB,{'x' * 200_000}\n", ["line 3: text is 200,003 characters long"]),
        ("a.csv", "word,explanation\nA,one\n", ["`term` and `definition`"]),
        ("a.csv", "term,definition\n", ["no entries"]),
        ("a.csv", "question,sql\nDrop it?,DROP TABLE loans\n", ["line 2: sql must be a SELECT"]),
        (
            "a.csv",
            "term,definition\nA,café\n".encode() + "B,café\n".encode("cp1252"),
            ["line 3: it is not text in utf-8"],
        ),
        ("a.xlsx", workbook([["term", "definition"], ["A", "one"], ["B", "#REF!"]]), ["row 3: the definition is"]),
        ("a.xlsx", b"PK\x03\x04 broken", ["not an xlsx workbook"]),
        ("a.json", '[\n{"term": "A", "definition": "one"},\n{"term": "B"}\n]', ["line 3: the definition is missing"]),
        ("a.json", '[\n{"term": "A",\n', ["it is not JSON"]),
        ("a.json", "[" * 100_000, ["nested too deeply"]),
        ("a.yaml", "A: one\n B: [two\n", ["line 2: it is not YAML"]),
        ("a.yaml", "A: one\nA: two\n", ["another meaning"]),
    ],
    ids=lambda value: value if value in ("a.csv", "a.xlsx", "a.json", "a.yaml") else "",
)
def test_errors_are_told_by_line_and_nothing_is_imported(importing, name, content, causes):
    told = importing(name, content, code=1).stderr
    assert [cause for cause in causes if cause not in told] == []
    assert importing.stored() == {}


def test_a_glossary_is_shared_updated_in_place_and_never_doubled(run, make, db):
    Path("terms.csv").write_text("term,definition,sql\nhigh-risk,a score below 650,score < 650\nARR,yearly revenue,\n")
    assert (run.json("import", "terms.csv", "--dry-run")["added"], run.json("list")) == (2, [])
    run("import", "terms.csv")
    before = db.everything()
    assert (run.json("import", "terms.csv")["unchanged"], db.everything()) == (2, before)
    Path("terms.csv").write_text(Path("terms.csv").read_text().replace("650", "750"))
    assert "0 added, 1 updated, 1 unchanged" in run("import", "terms.csv").stdout
    assert "score < 750" in make().recall("How many high-risk loans?", user_id="anyone").text

    make().add("ARR means what finance says", level="namespace", locked=True)
    Path("terms.csv").write_text("term,definition\nMRR,monthly revenue\nARR,anything\n")
    assert "line 3: it would replace a locked memory" in run("import", "terms.csv", code=1).stderr
    assert run.texts("search", "MRR") == []


def test_merged_cells_odd_terms_and_what_is_ignored(importing, sqlite_db):
    book = openpyxl.Workbook()
    for row in (["term", "definition", "user_id", "Owner"], ["AA", "status = A", "bob", "x"], ["AA-", "weaker"]):
        book.active.append(row)
    book.active.append(["Name", "Description"])
    book.active.merge_cells("C2:C4")
    book.create_sheet("Notes").append(["Read me"])
    book.save(data := io.BytesIO())
    assert "Ignored: Owner, the sheet Notes." in importing("a.xlsx", data.getvalue()).stderr
    assert sqlite_db.column("SELECT user_id FROM memori_long_term_memory") == ["bob"] * 3
    assert "1 updated" in importing("a.csv", "term,definition\nAA,status = a\n", "--user", "bob").stdout


def test_a_dry_run_makes_no_database_and_no_tables(run_on, sqlite_db, tmp_path):
    Path("terms.csv").write_text(CLEAN)
    assert run_on(sqlite_db).json("import", "terms.csv", "--dry-run", "--create")["added"] == 2
    assert [it.name for it in tmp_path.iterdir()] == ["terms.csv"]
    sqlite_db.script("CREATE TABLE loans (id)")
    run_on(sqlite_db)("import", "terms.csv", "--dry-run")
    assert sqlite_db.column("SELECT name FROM sqlite_master") == ["loans"]


def test_solved_questions_become_examples(importing, make_on_sqlite):
    importing(
        "pairs.csv", 'SQL,Question\n"SELECT count(*)\n-- all of them\nFROM loans;",How many loans?\n', "--user", "ann"
    )
    offered = [make_on_sqlite().recall("How many loans?", user_id=user).memories for user in ("ann", "bob")]
    assert [[it.sql for it in its] for its in offered] == [["SELECT count(*) FROM loans"], []]
