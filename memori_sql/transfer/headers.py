"""Knows a table's columns by the names that people give them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from memori_sql.identity import FIELDS

_NAMES = {
    "term": "term terms termname businessterm glossaryterm 术语 名称 词条",
    "definition": "definition definitions termdefinition businessdefinition meaning columndescription fielddescription "
    "termdescription businessdescription variabledescription attributedescription description desc businessmeaning "
    "explanation columncomment comment comments 定义 含义 说明 字段说明 描述 注释",
    "question": "question questions 问题",
    "sql": "sql sqlquery query sqlfragment sqlexpression",
    "text": "text",
    "synonyms": "synonyms synonym aliases alias alsoknownas aka 同义词 别名",
    "schema": "tableschema schemaname schema",
    "table": "table tablename sourcetable model modelname view dataset datasetname 表 表名",
    "column": "originalcolumnname column columnname field fieldname attribute attributename variable variablename "
    "colname variablefieldname columnorrowname dataelement feature featurename 字段 字段名 列名",
    "values": "values allowedvalues possiblevalues acceptedvalues validvalues valuedescription",
    "answer": "answer",
    "content": "content",
    "training_data_type": "trainingdatatype",
    **{name: name.replace("_", "") for name in ("kind", "importance", "locked", "expires_at", *FIELDS[1:])},
}
# Further names, which depend on whether the rows are about columns. There, "key" is PK or FK.
_OF_TERMS = {"term": "name key metric metricname kpi kpiname acronym abbreviation", "definition": "tabledescription"}
_OF_COLUMNS = {
    "definition": "label fieldlabel variablelabel",
    "label": "name businessname displayname",
    "table": "entity entityname file filename",
    "about_table": "tabledescription tablecomment",
    "unit": "unit units",
    "notes": "notes note remarks businessrules",
}
_ALIASES = [
    {
        alias: (column, rank)
        for column in _NAMES | further
        for rank, alias in enumerate(f"{_NAMES.get(column, '')} {further.get(column, '')}".split())
    }
    for further in (_OF_TERMS, _OF_COLUMNS)
]
_DATA_TYPE = re.compile(
    r"(?i)(?:(?:big|small|tiny)?int(?:eger)?|n?(?:var)?char|str(?:ing)?|text|float|double|real|decimal|numeric|number"
    r"|bool(?:ean)?|date(?:time)?|timestamp\w*|uuid|jsonb?)\d*(?: ?\(.*\))?"
)

_HEADERS = (
    *({it, "definition"} for it in ("term", "table", "column")),
    *({"question", it} for it in ("sql", "answer")),
    {"text", "kind"},
    {"training_data_type", "content"},
)

NEEDED = "the columns `term` and `definition`, or `question` and `sql`, or `table`, `column` and `description`"
OR_A_MODEL = ". To have a model read a file of any other shape, pass --model to `memori-sql import`"


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


def columns(names: Collection[str], cells: Iterable[str] = ()) -> list[str | None]:
    """The column that each name stands for. Where two could, as "definition" and "description", the plainer does."""
    plain = list(map(_plain, names))
    given = {_ALIASES[0][it][0] for it in plain if it in _ALIASES[0] and it != "name"}
    is_typed = any(name.endswith("type") and _DATA_TYPE.fullmatch(it) for name, it in zip(plain, cells, strict=False))
    if is_typed and "name" in plain and given.isdisjoint(("term", "column", "sql")):  # a name with a data type
        return columns(["column" if it == "name" else it for it in plain])
    found = list(map(_ALIASES["column" in given].get, plain))
    plainest = dict(sorted(filter(None, found), reverse=True))
    return [it[0] if it and it[1] == plainest[it[0]] else None for it in found]


def is_header(names: Collection[str]) -> bool:
    found = set(columns(names))
    return any(it <= found for it in _HEADERS)
