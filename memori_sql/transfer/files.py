"""Reads a file or a folder with the reader that fits it, and names it as a source."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from memori_sql.errors import InvalidInputError
from memori_sql.text.encodings import decoded
from memori_sql.transfer import documents, glossaries, headers, spreadsheets
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import Entry, Notice, Reading

LARGEST_FILE = 50 * 2**20
_LARGEST_MANIFEST = 300 * 2**20
_MOST_FILES = 50_000
_YAML = (".yml", ".yaml")
_GLOSSARIES = (*_YAML, ".csv", ".tsv", ".xlsx", ".json", ".jsonl")
_PROSE = (".md", ".txt", ".rst", ".lkml", ".tmdl", ".bim", ".sql")  # what else a model is given of a folder
_ZIP = b"PK\x03\x04"
_PROJECT = "dbt_project.yml"
_DBT_FOLDERS = ("model", "seed", "snapshot", "macro", "analysis", "docs")
_NOT_SOURCES = ("node_modules", "dbt_packages", "target", "venv")
_USUAL_FOLDERS = ("models", "model", "cubes", "target", "docs", "data")


class Source(NamedTuple):
    name: str  # the same after the folder is moved or cloned again
    reading: Reading


def read(path: Path, encoding: str | None) -> Source:
    if path.is_dir():
        return Source(name_of(path), _of_folder(path, encoding))
    with path.open("rb") as file:
        is_manifest = b'"dbt_schema_version"' in file.read(2000)
    data = _bytes(path, _LARGEST_MANIFEST if is_manifest else LARGEST_FILE)
    # By what the file holds where that tells, since its name is often wrong.
    if data.startswith(_ZIP):
        return Source(name_of(path), glossaries.read(spreadsheets.of_workbook(data)))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError("it is an old or password-protected Excel file; save it as xlsx or CSV")
    text = re.sub(r"(?s)\A\s*```\w*(.*)```\s*\Z", r"\1", decoded(data, encoding))  # as copied from a chat
    if not text.strip():
        raise InvalidInputError("it is empty")
    if path.name == _PROJECT:
        raise InvalidInputError("it holds only the settings of a dbt project; import the folder that it is in")
    if path.suffix.lower() in _YAML:
        found = documents.of_yaml(text)
    elif path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        found = list(documents.of_json(text, with_lines=not is_manifest))
    else:
        return Source(name_of(path), glossaries.read(spreadsheets.of_text(text)))
    project = is_manifest and isinstance(found[0], Node) and found[0].node("metadata").text("project_name")
    return Source(project or name_of(path), _of_documents(found))


def name_of(path: Path) -> str:
    """Its path from its dbt project or Git repository, behind the name of that. Elsewhere, from its own folder."""
    path = path.resolve()
    for root in (path, *path.parents):
        name = ""
        if (root / _PROJECT).is_file():
            name = _settings(root).text("name") or root.name
        elif (root / ".git").exists():
            config = root / ".git" / "config"
            remotes = config.read_text(errors="replace") if config.is_file() else ""
            origin = re.search(r'\[remote "origin"\][^\[]*?url\s*=\s*\S*?([\w.-]+?)(?:\.git)?/?\s', remotes)
            name = origin[1] if origin else root.name
        if name:
            return Path(name, path.relative_to(root)).as_posix()
    named = next((it for it in (path, *path.parents) if it.is_dir() and it.name not in _USUAL_FOLDERS), path)
    return path.relative_to(named.parent).as_posix()


def _readers() -> Sequence[ModuleType]:
    from memori_sql.transfer.formats import cube, datahub, dbt, ossie, snowflake  # these bring in sqlglot

    return ossie, snowflake, cube, dbt, datahub


def _reader_of(document: Any) -> ModuleType | None:
    return next((it for it in _readers() if it.matches(document)), None) if isinstance(document, Node) else None


def _of_documents(found: Sequence[Any]) -> Reading:
    by_reader: dict[ModuleType | None, list[Any]] = {}
    for it in found:
        by_reader.setdefault(_reader_of(it), []).append(it)
    for reader, its in by_reader.items():
        rows = (row for it in its for row in glossaries.rows_of(it, is_alone=len(found) == 1))
        yield from reader.read(its) if reader else glossaries.read(rows)


def _of_folder(folder: Path, encoding: str | None) -> Reading:
    """A dbt project or other semantic models in YAML, whose files may refer to one another. Else, glossaries."""
    from memori_sql.transfer.formats import dbt

    def text_of(name: str) -> str:
        try:
            return decoded(_bytes(folder / name, LARGEST_FILE), encoding)
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}") from None

    is_project, roots = (folder / _PROJECT).is_file(), [folder]
    if is_project:
        settings = _settings(folder)
        roots = [folder / path for it in _DBT_FOLDERS for path in settings.texts(f"{it}-paths") or [f"{it}s"]]
    names = [os.path.relpath(it, folder) for it in _within(roots, () if is_project else _NOT_SOURCES)]
    known, others = [], []
    for name in (it for it in names if it.lower().endswith(_YAML)):
        found = [it for it in documents.of_yaml(text_of(name), name) if isinstance(it, Node)]
        known += (its := [it for it in found if is_project or _reader_of(it)])
        others += [] if its else [name]
    if not known:
        yield from _of_glossaries(folder, names, encoding)
        return
    yield from (Notice("ignored", it) for it in others)
    if is_project or all(_reader_of(it) is dbt for it in known):
        code = {Path(it): text_of(it) for it in names if it.endswith((".md", ".sql"))}
        beside = dbt.beside_yaml(code, _settings(folder), _settings(folder, "profiles.yml"))
        yield from dbt.read([*known, beside])
    else:
        yield from _of_documents(known)


def _of_glossaries(folder: Path, names: Sequence[str], encoding: str | None) -> Reading:
    """Each file must be readable, or what it held would be pruned."""
    kept = [it for it in names if it.lower().endswith(_GLOSSARIES) and not Path(it).name.startswith("~$")]
    if not kept:
        raise InvalidInputError(
            f"the folder has no glossary or YAML file of dbt, Ossie, Snowflake, Cube or DataHub{headers.OR_A_MODEL}"
        )
    yield from (Notice("ignored", it) for it in sorted({*names} - {*kept}))
    for name in kept:
        try:
            for it in read(folder / name, encoding).reading:
                yield (
                    replace(it, where=f"{name}, {it.where}")
                    if isinstance(it, Entry)
                    else it._replace(text=f"{name}, {it.text}")
                )
        except InvalidInputError as error:
            yield Notice("problem", f"{name}: {error}")


def texts(path: Path, encoding: str | None) -> dict[str, str]:
    """For a model to read: a file's text, or by their names those of a folder's files."""
    found = {}
    for file in _within([path], _NOT_SOURCES) if path.is_dir() else [path]:
        name, data = os.path.relpath(file, path) if path.is_dir() else "", _bytes(file, LARGEST_FILE)
        try:
            if file is path or file.suffix.lower() in (*_GLOSSARIES, *_PROSE):
                found[name] = spreadsheets.as_text(data) if data.startswith(_ZIP) else decoded(data, encoding)
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}".removeprefix(": ")) from None
    return found


def _within(roots: Iterable[Path], skipped: Sequence[str]) -> list[Path]:
    def refuse(error: OSError) -> None:  # or what an unreadable folder holds would be pruned
        raise error

    found: list[Path] = []
    for root in filter(Path.exists, dict.fromkeys(roots)):
        for parent, folders, names in os.walk(root, onerror=refuse):
            folders[:] = sorted(it for it in folders if not it.startswith(".") and it not in skipped)
            found += (Path(parent, it) for it in sorted(names) if not it.startswith("."))
            if len(found) > _MOST_FILES:
                raise InvalidInputError(f"the folder has more than {_MOST_FILES:,} files; name the one with the models")
    return [it for it in found if it.is_file()]


def _settings(project: Path, name: str = _PROJECT) -> Node:
    file = project / name
    found = documents.of_yaml(decoded(_bytes(file, LARGEST_FILE), None), name) if file.is_file() else []
    return found[0] if found and isinstance(found[0], Node) else Node()


def _bytes(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise InvalidInputError(f"it is larger than {limit // 2**20} MB; split it")
    return path.read_bytes()
