"""Reads rows as entries: glossaries, solved questions, data dictionaries and Vanna's training data."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memori_sql.errors import InvalidInputError
from memori_sql.identity import FIELDS
from memori_sql.sql.statements import as_query, find_sql
from memori_sql.transfer import exporter, headers, spreadsheets
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import ABOUT, Entry, Notice, Reading, listing, sentences
from memori_sql.transfer.spreadsheets import Row

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|NAME\?|VALUE!|DIV/0!)")
_STRING_OR_SPACE = re.compile("('[^']*')|\xa0")
_TRUTH = dict.fromkeys(("", "false", "no", "n", "0"), False) | dict.fromkeys(("true", "yes", "y", "1"), True)
_WRAPPER = re.compile(
    r"(?i)\w*(?:glossary|terms|dictionary)|entries|items|data|training_data|questions|examples|tables"
)
_SETTING = re.compile(
    r"(?:\w+_)?(?:name|version|type)|kind|database|schema|host|port|user(?:name)?|password|profile|url|path"
)
_SETTING_VALUE = re.compile(r"(?ia)true|false|\S*[\d./:]\S*")
_UNKNOWN = (
    "it is not a glossary, a data dictionary, or a file of dbt, Ossie, Snowflake, Cube, DataHub or Vanna: {}. "
    "A glossary is a list of objects with `term` and `definition`, or one object that maps each term to its definition"
    + headers.OR_A_MODEL
)


def rows_of(document: Any, *, is_alone: bool) -> Iterator[Row]:
    """Of JSON or YAML. Settings look much like terms, so only these few shapes pass."""
    if not isinstance(document, Node) or _is_a_row(document, is_alone=is_alone):
        yield from _items(document if isinstance(document, list) else [document], "line 1")
    elif wrappers := [key for key, it in document.items() if _WRAPPER.fullmatch(key) and _is_wrapped(key, it)]:
        yield Row("", {}, ignored=[key for key in document if key not in wrappers])
        for it in (document[key] for key in wrappers):
            yield from _mapping(it) if isinstance(it, Node) else _items(it, document.where)
    elif _columns_key(document) and {"table", "term"} & set(headers.columns(document)):
        yield from _items([document], document.where)
    else:
        yield from _mapping(document)


def _is_a_row(document: Node, *, is_alone: bool) -> bool:
    """An object by itself may map terms that happen to be the names of columns, such as View and Comment."""
    names = set(map(str.lower, document))
    is_plain = names >= {"term", "definition"} or "question" in names or names >= {"table", "column"}
    return headers.is_header(document) and (is_plain or not is_alone)


def _is_wrapped(key: str, value: object) -> bool:
    if isinstance(value, Node):
        return key.lower().endswith(("glossary", "terms")) or any(map(_columns_key, value.values()))
    return isinstance(value, list) and any(isinstance(it, Node) for it in value)


def _columns_key(table: object) -> str:
    """Where a table has its columns, if this is one."""
    if not isinstance(table, Node):
        return ""
    keys = (key for key in table if key.lower() in ("columns", "fields"))
    return next((key for key in keys if any(isinstance(it, Node) for it in table.listed(key))), "")


def _items(items: Iterable[Any], where: str) -> Iterator[Row]:
    for item in items:
        if not isinstance(item, Node):
            raise InvalidInputError(_UNKNOWN.format(f"{where}: an item is no object"))
        if not any(headers.columns(item)):
            raise InvalidInputError(_UNKNOWN.format(f"{item.where}: an item has the keys {', '.join(list(item)[:5])}"))
        if key := _columns_key(item):
            table = _named(item.plus(**{key: None}), "table")
            yield table
            place = {name: it for name, it in table.cells.items() if name in ("schema", "table")}
            if isinstance(given := item[key], Node):  # by their names, each with an object or only a description
                given = [
                    (it if isinstance(it, Node) else Node(description=it)).plus(column=at) for at, it in given.items()
                ]
            for row in (_named(it, "column") for it in item.plus(columns=given).nodes("columns")):
                yield row._replace(where=row.where or table.where, cells={**row.cells, **place})
        else:
            yield _row(item.plus(children=None))
            yield from _items(item.listed("children"), item.where)


def _named(item: Node, what: str) -> Row:
    """Its name is that of a table or a column, and no term."""
    row = _row(item)
    cells = dict(row.cells)
    return row._replace(cells={what: cells.pop("term", ""), **cells})


def _row(item: Node) -> Row:
    pairs = [*item.repeated, *item.items()]
    names, cells = [key for key, _ in pairs], []
    for column, (key, it) in zip(headers.columns(names), pairs, strict=True):
        if column in ("synonyms", "values"):
            it = "\n".join(item.texts(key)) + "\n" * isinstance(it, list)
        elif column and isinstance(it, dict | list):
            return Row(item.where, {}, f"{key} must be text")
        cells.append("" if it is None else "…" if isinstance(it, dict | list) else str(it))
    return spreadsheets.row(item.where, names, cells)


def _mapping(mapping: Node) -> Iterator[Row]:
    pairs = [*mapping.repeated, *mapping.items()]
    for key, it in pairs:
        if isinstance(it, list) or (isinstance(it, Node) and not _is_a_definition(it) and not _columns_key(it)):
            where = getattr(it, "where", mapping.where)
            raise InvalidInputError(_UNKNOWN.format(f"{where}: `{key[:40]}` holds no definition"))
    terse = {
        key: str(it) for key, it in pairs if re.fullmatch(r"[a-z_$][\w.-]*", key) and not re.search(r"[^!-~]", str(it))
    }
    odd = [key for key, it in terse.items() if _SETTING.fullmatch(key) or _SETTING_VALUE.fullmatch(it)]
    if odd and 2 * len(terse) >= len(pairs):
        raise InvalidInputError(_UNKNOWN.format(f"`{odd[0][:40]}` and the other keys look like settings"))
    for key, it in pairs:
        item = it if isinstance(it, Node) else Node.of([("definition", it)], f"term {key[:40]!r}")
        yield from _items([item if "term" in map(str.lower, item) else item.plus(term=key)], item.where)


def _is_a_definition(item: Node) -> bool:
    """The settings of many tools have a description too, beside further objects."""
    is_flat = not any(isinstance(it, Node) for key in item for it in item.listed(key))
    return "definition" in (headers.columns(item) if is_flat else map(str.lower, item))


def read(rows: Iterable[Row]) -> Reading:
    above: Mapping[str, str] = {}
    for row in rows:
        yield from (Notice("ignored", it[:60]) for it in row.ignored)
        try:
            if row.problem:
                raise InvalidInputError(row.problem)
            is_exported = row.cells.keys() >= {"text", "user_id", "agent_id", "session_id"}
            cells = {name: text for name, it in row.cells.items() if (text := _cell(name, it, is_exported=is_exported))}
            if "column" in cells and "table" in row.cells and "table" not in cells:  # named only in its first row
                cells = {name: above[name] for name in ("table", "schema") if name in above} | cells
            above = cells if "table" in cells else above
            yield from _entries(row, cells) if row.where else ()
        except InvalidInputError as error:
            yield Notice("problem", f"{row.where}: {error}")


def _cell(name: str, text: str, *, is_exported: bool) -> str:
    """What a spreadsheet or a web page adds goes. A string in SQL, and what this library exported, stay as they are."""
    if not is_exported:
        is_sql = name in ("sql", "answer", "content")
        text = _STRING_OR_SPACE.sub(lambda it: (is_sql and it[1]) or it[0].replace("\xa0", " "), text)
        text = re.sub(r"\r\n?", "\n", text)
    if not (is_exported and name in FIELDS and text.strip()):
        text = text.strip(" \t\r\n\xa0\u200b\ufeff\u3000")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InvalidInputError(f"the {name} is the spreadsheet error {text}")
    return text[1:] if text.startswith("'") and exporter.FORMULA.match(text) else text


def _entries(row: Row, cells: Mapping[str, str]) -> Reading:
    def needed(name: str) -> str:
        if name not in cells:
            raise InvalidInputError(f"the {name} is missing")
        return cells[name]

    def entry(**fields: Any) -> Entry:
        return Entry(where=row.where, options=options, tables=(table.lower(),) if table else (), **fields)

    options: dict[str, Any] = {name: cells[name] for name in (*FIELDS[1:], "expires_at") if name in cells}
    options["importance"] = cells.get("importance", "").lower() or None
    options["locked"] = _TRUTH.get(cells.get("locked", "").lower())
    if options["locked"] is None:
        raise InvalidInputError("locked must be yes or no")
    table = ".".join(cells[it] for it in ("schema", "table") if it in cells and "table" in cells)
    table = re.sub(r'["`\[\]]|\.(?:[ct]sv|parquet|xlsx)$', "", table)
    kind, sql, term = cells.get("kind", "").lower() or None, cells.get("sql"), cells.get("term")
    separator = "\n" if "\n" in row.cells.get("synonyms", "") else "[,;|，、；]"
    synonyms = [it.strip() for it in re.split(separator, cells.get("synonyms", "")) if it.strip()]
    trained = cells.get("training_data_type", "").lower()
    if trained == "ddl":
        yield Notice("ignored", "DDL (give the tables to `sync_schema` instead)")
    elif trained == "documentation":
        yield entry(kind="fact", definition=needed("content"))
    elif "text" in cells and "definition" not in cells:
        identity = {"subject" if term and term.startswith(ABOUT) else "name": term or ""}
        yield entry(kind=kind, definition=cells["text"], is_worded=True, sql=sql, is_row=True, **identity)
    elif "question" in row.cells and not sql and not row.cells.keys().isdisjoint(("answer", "content")):
        # Vanna keeps whatever its model answered, so one bad answer is no reason to refuse the rest.
        answer = cells.get("answer") or cells.get("content", "")
        if "question" in cells and (query := find_sql(answer) if "```" in answer else as_query(answer)):
            yield entry(kind="example", definition=cells["question"], sql=query)
        else:
            yield Notice("remark", f"{row.where}: left out, because it is not a question with a SELECT statement")
    elif "question" in cells or ("question" in row.cells and not term):
        if (query := as_query(needed("sql"))) is None:
            raise InvalidInputError("sql must be a SELECT statement")
        yield entry(kind="example", definition=needed("question"), sql=query, is_row=True)
    elif not term and ("column" in cells or (table and "label" not in cells)):
        subject = ".".join(filter(None, (table, cells.get("column"))))
        names = [it for it in (cells.get("label"), *synonyms) if it and it.lower() != cells.get("column", "").lower()]
        values = listing("Values:", cells.get("values", "").splitlines())
        said = cells.get("definition", ""), cells.get("notes", ""), listing("Unit:", [cells.get("unit", "")])
        if table and (text := sentences(cells.get("about_table", ""))):
            yield entry(kind="fact", name=f"Table {table}", definition=text, subject=table)
        if text := sentences(*said, listing("Also called", names), values):
            name = subject if table and "column" in cells else f"{'Table' if table else 'Column'} {subject}"
            yield entry(kind="fact", name=name, definition=text, subject=subject)
    elif cells or not row.cells.keys() & {"table", "column"}:
        name = term or cells.get("label") or needed("term")
        definition = needed("definition")
        if table and "column" in cells:
            definition = sentences(definition, f"Column {table}.{cells['column']}")
        yield entry(kind=kind or "term", name=name, definition=definition, sql=sql, synonyms=synonyms, is_row=True)
