"""Imports a file or a folder of any of the kinds that can be: all of it, or none."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from memori_sql import arguments
from memori_sql.errors import ChangedError, InvalidInputError
from memori_sql.identity import FIELDS, Scope, named
from memori_sql.learn import edits
from memori_sql.learn.edits import Addition
from memori_sql.sql.catalog import Catalog
from memori_sql.store import Connection, catalogs, imports
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.text.strings import clip, storable
from memori_sql.transfer import entries, files, headers, memori2, provenance, restorer
from memori_sql.transfer.copier import Progress
from memori_sql.transfer.entries import DIGEST, Entry, Notice, Reading
from memori_sql.transfer.provenance import digest_of, metadata_of
from memori_sql.types import SOURCE, SYNONYM_OF, TIME, Draft, Stored, slot_for

if TYPE_CHECKING:
    from memori_sql.transfer.reading import Reader

T = TypeVar("T")

SQLITE = b"SQLite format 3"  # how its files start
MOST_ENTRIES = 100_000
_LONGEST_LINE = 64 * 2**20  # of an export
_MOST_PROBLEMS = 20
_BATCH = 500


class FileError(InvalidInputError):
    def __init__(self, problems: list[str]) -> None:
        if more := problems[_MOST_PROBLEMS:]:
            problems = [*problems[:_MOST_PROBLEMS], f"and {len(more):,} more"]
        super().__init__("; ".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class Change:
    """A memory that an import adds, updates or closes."""

    action: Literal["added", "updated", "closed"]
    kind: str
    text: str
    sql: str | None
    replaces: int | None  # the id of the version that ends


@dataclass(frozen=True, kw_only=True)
class Imported:
    what: str
    added: int
    updated: int = 0
    unchanged: int
    closed: int = 0
    source: str | None = None  # its name in the memories' metadata
    changes: Sequence[Change] = ()
    remarks: Sequence[str] = ()  # what was left out or kept as it was, and why
    ignored: Sequence[str] = ()  # columns, keys, sheets and files


class _Step(NamedTuple):
    entry: Entry
    addition: Addition
    last: Stored | None = None  # what is in its slot now


def run(
    database: Database,
    source: str,
    into: Scope,
    progress: Progress,
    *,
    encoding: str | None = None,
    dry_run: bool = False,
    is_aimed: bool = False,
    prune: bool = False,
    name: str | None = None,
    overwrite: bool = False,
    checks_schema: bool = True,
    reader: "Reader | None" = None,
    previewed: str | None = None,
) -> Imported:
    """Entries go to the user of `into`, or without one to its whole namespace. An export goes where it came from.

    `prune` closes what an earlier import under the same `name` wrote, if the source no longer has it. With `overwrite`
    the source wins over what was edited here. With a `reader`, a model reads the file. `previewed` is the `digest` of
    a dry run, whose changes must still be those that are due.
    """

    def restored(what: str, records: Iterable[restorer.Record]) -> Imported:
        if prune or name:
            raise InvalidInputError("--prune and --source are not for an export or a database")
        counts = restorer.restore(database, _told(records, progress), dry_run=dry_run)
        return Imported(what=what, added=counts["added"], updated=counts["updated"], unchanged=counts["unchanged"])

    path = Path(source)
    try:
        start = b"" if "://" in source or path.is_dir() else start_of(path)
        if "://" in source or start.startswith(SQLITE):
            url = source if "://" in source else f"sqlite:///{path}"
            records = memori2.read(url, into.namespace, into.user_id or "default")
            return restored("rows of Memori 2", records)
        if "memori_sql_export" in start.decode(unicode := json.detect_encoding(start), "ignore")[:200]:
            if is_aimed:
                raise InvalidInputError(
                    "an export goes back to its own namespaces and users; leave out --namespace and --user"
                )
            with path.open(encoding=unicode) as file:
                records = restorer.read(iter(lambda: file.readline(_LONGEST_LINE), ""))
                return restored("rows", records)
        with database.read() as connection:
            known = catalogs.of(connection, into)
        found = (
            files.read(path, encoding)
            if reader is None
            else files.Source(files.name_of(path), reader.read(files.texts(path, encoding), known.whole))
        )
        name = storable(found.name) if name is None else arguments.wording("source", name, arguments.LONGEST_KEY)
        steps, notices = _steps(found.reading, into)
    except OSError as error:
        raise InvalidInputError(
            f"{error.filename if path.is_dir() else 'it'} cannot be read: {error.strerror}"
        ) from None
    except UnicodeError as error:
        raise InvalidInputError(f"the export is damaged: {error}") from None
    owners = {it.addition.owner for it in steps} | {into.owner("user")}
    with database.write(*owners) as connection:
        due = _planned(connection, steps, name, notices, overwrite=overwrite)
        notices += _faults(due, steps, [it for it in known.each if it.is_synced and checks_schema])
        if problems := _texts(notices, "problem"):
            raise FileError(problems)
        gone = _gone(connection, owners, steps, name, notices, overwrite=overwrite) if prune else []
        changes = [
            Change(
                "updated" if last else "added", it.draft.kind, it.draft.text, it.draft.sql, last.id if last else None
            )
            for _, it, last in due
        ]
        if previewed not in (None, digest(changes)):
            raise ChangedError("the memories have changed since the preview, so nothing was imported; preview it again")
        for at in range(0, 0 if dry_run else len(due), _BATCH):
            edits.revise(connection, [(it.addition, it.last) for it in due[at : at + _BATCH]])
            progress(len(due[at : at + _BATCH]), len(due))
        if not dry_run:
            _note_sources(connection, owners, steps, name, prune=prune)
            for row in gone:
                provenance.prune(connection, into, row)
    updated = sum(it.action == "updated" for it in changes)
    return Imported(
        what="memories",
        added=len(due) - updated,
        updated=updated,
        unchanged=len(steps) - len(due),
        closed=len(gone),
        source=name,
        changes=[*changes, *(Change("closed", it.kind, it.text, it.sql, it.id) for it in gone)],
        remarks=_texts(notices, "remark"),
        ignored=_texts(notices, "ignored")[:_MOST_PROBLEMS],
    )


def digest(changes: Sequence[Change]) -> str:
    return hashlib.blake2b(ascii(list(changes)).encode(), digest_size=16).hexdigest()


def start_of(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InvalidInputError("it is not a file")
    with path.open("rb") as file:
        return file.read(2000)


def _told(items: Iterable[T], progress: Progress) -> Iterator[T]:
    for item in items:
        yield item
        progress(1, None)


def _texts(notices: Iterable[Notice], kind: str) -> list[str]:
    return list(dict.fromkeys(it.text for it in notices if it.kind == kind))


def _sorted_out(reading: Reading, notices: list[Notice]) -> Iterator[Entry]:
    count = 0
    for it in reading:
        if (count := count + (isinstance(it, Entry) or it.kind != "ignored")) > MOST_ENTRIES:
            raise InvalidInputError(f"it has more than {MOST_ENTRIES:,} entries; split it")
        if isinstance(it, Entry):
            yield it
        else:
            notices.append(it)


def _steps(reading: Reading, into: Scope) -> tuple[list[_Step], list[Notice]]:
    """Every entry is checked, so that one run shows all that has to be mended."""
    found: dict[tuple[Scope, str], _Step] = {}
    notices: list[Notice] = []
    for entry in _sorted_out(entries.settled(list(_sorted_out(reading, notices))), notices):
        if not entry.is_row and len(entry.text) > arguments.LONGEST_MEMORY:
            notices.append(Notice("remark", f"{entry.where}: shortened to {arguments.LONGEST_MEMORY:,} characters"))
            entry = replace(entry, definition=clip(entry.text, arguments.LONGEST_MEMORY), is_worded=True)
        try:
            _, owner, draft = addition = _addition(entry, into)
            first = found.setdefault((owner, draft.slot), _Step(entry, addition))
            if (first.addition.draft.text.casefold(), first.addition.draft.sql) != (draft.text.casefold(), draft.sql):
                raise InvalidInputError(
                    f"{first.entry.where} gives another meaning to the same words (case and plurals aside)"
                )
        except InvalidInputError as error:
            if entry.kind == "example" and not entry.is_row:
                notices.append(Notice("remark", f"{entry.where}: left out, because {error}"))
            else:
                notices.append(Notice("problem", f"{entry.where}: {error}"))
    if problems := _texts(notices, "problem"):
        raise FileError(problems)
    if not found:
        nothing = (
            f"it has no entries: no descriptions or metrics, and no rows with {headers.NEEDED}{headers.OR_A_MODEL}"
        )
        raise FileError([nothing, *_texts(notices, "remark")])
    return list(found.values()), notices


def _addition(entry: Entry, into: Scope) -> Addition:
    if into.user_id and entry.options.get("user_id", into.user_id) != into.user_id:
        raise InvalidInputError("its user_id is not that of --user")
    caller = into._replace(**named(entry.options))
    addition = arguments.addition(
        caller,
        entry.text,
        level=next((it for it in ("session", "agent", "user") if getattr(caller, f"{it}_id")), "namespace"),
        kind=entry.kind,
        key=None if entry.subject else entry.name or None,
        sql=entry.sql,
        **{name: it for name, it in entry.options.items() if name not in FIELDS},
    )
    draft = replace(
        addition.draft, tables=tuple(map(storable, entry.tables)), shadows=entry.slot if entry.subject else None
    )
    return addition._replace(draft=edits.completed(draft))


def _by_owner(steps: Iterable[_Step]) -> Mapping[Scope, set[str]]:
    slots: dict[Scope, set[str]] = {}
    for it in steps:
        slots.setdefault(it.addition.owner, set()).add(it.addition.draft.slot)
    return slots


def _planned(
    connection: Connection, steps: Sequence[_Step], source: str, notices: list[Notice], *, overwrite: bool
) -> list[_Step]:
    """The steps that change something, each with the version that it replaces."""
    held = {owner: imports.in_slots(connection, owner, slots) for owner, slots in _by_owner(steps).items()}
    due, now = [], clock.now()
    for entry, addition, _ in steps:
        last = held[addition.owner].get(addition.draft.slot)
        last = None if last and last.has_lapsed(now) else last
        draft = _following(addition.draft, last, source, is_row=entry.is_row)
        if last and edits.says_the_same(draft, last):
            continue
        notice = _objection(entry, draft, last, source, overwrite=overwrite) if last else None
        if notice:
            notices.append(notice)
            continue
        if last and (other := metadata_of(last).get(SOURCE, "a person")) != source and not entry.is_row:
            notices.append(Notice("remark", f"{entry.name or entry.where}: replaces memory {last.id}, from {other}"))
        due.append(_Step(entry, addition._replace(draft=draft), last))
    return due


def _faults(due: Sequence[_Step], steps: Sequence[_Step], synced: Sequence[Catalog]) -> Iterator[Notice]:
    """Rows that people keep must be right. A model may cover tables that were not synced, if it breaks nothing."""
    from memori_sql.sql import fragments  # brings in sqlglot

    defined, replaced = {it.addition.draft.slot for it in steps}, {id(it.entry): it.last for it in due}

    def fault(sql: str | None) -> str | None:
        found = [fragments.missing(sql, it, lambda name: slot_for(name, "") in defined) for it in synced if sql]
        return found[0] if found and all(found) else None

    for entry, (_, _, draft), _ in steps:
        last, label = replaced.get(id(entry)), f"{entry.where}: {entry.name}".removesuffix(": ")
        if entry.is_row and draft.sql and not fragments.parses(draft.sql):
            yield Notice("problem", f"{label}: its SQL cannot be parsed")
        elif cause := fault(draft.sql):
            breaks = last and last.sql and not fault(last.sql)
            yield Notice("problem" if entry.is_row or breaks else "remark", f"{label}: in the synced schema, {cause}")


def _following(draft: Draft, last: Stored | None, source: str, *, is_row: bool) -> Draft:
    """What a file does not say stays as it was. A table may have no column for SQL, but a model always tells."""
    metadata = metadata_of(draft)
    if last:
        metadata = {key: it for key, it in metadata_of(last).items() if key not in (SYNONYM_OF, TIME)} | metadata
        draft = replace(draft, importance=draft.importance or last.importance)
        if is_row and draft.text == last.text:
            draft = replace(draft, sql=draft.sql or last.sql)
        if is_row and (draft.text == last.text or draft.shadows):
            draft = replace(draft, tables=draft.tables or last.named_tables)
    metadata |= {SOURCE: source, DIGEST: digest_of(draft)}
    others = (*provenance.others(last), provenance.author(last)) if last else ()
    return replace(draft, metadata=provenance.with_others(metadata, others))


def _objection(entry: Entry, draft: Draft, last: Stored, source: str, *, overwrite: bool) -> Notice | None:
    """Why the draft must not replace the version that is there."""
    before, label = metadata_of(last), entry.name or entry.where
    is_edited = before.get(DIGEST) != digest_of(last)
    if SYNONYM_OF in metadata_of(draft) and (is_edited or (SYNONYM_OF not in before and before[SOURCE] != source)):
        return Notice("remark", f"{label}: not made a synonym, because memory {last.id} defines it")
    if is_edited and before.get(DIGEST) == digest_of(draft) and not overwrite:
        return Notice("remark", f"{label}: memory {last.id} stays, because it was edited here and not in the source")
    if entry.is_row and edits.outdates_its_sql(draft, last):
        problem = "its text has changed, and no longer says what its SQL does; change the SQL too, or clear it"
        return Notice("problem", f"{entry.where}: {problem}")
    if last.locked and last.filters and draft.locked and not draft.sql:
        return Notice("problem", f"{entry.where}: it would take the filter off a locked rule; give its SQL too")
    if last.locked and not draft.locked:
        if not entry.is_row:
            return Notice("remark", f"{label}: memory {last.id} stays, because it is locked")
        problem = "it would replace a locked memory; give it `locked` too, or forget that one first"
        return Notice("problem", f"{entry.where}: {problem}")
    return None


def _note_sources(
    connection: Connection, owners: Iterable[Scope], steps: Sequence[_Step], source: str, *, prune: bool
) -> None:
    """Which of other sources' memories this one defines too."""
    slots = _by_owner(steps)
    for owner in owners:
        for row in imports.marked(connection, owner, SOURCE):
            if (defines := row.slot in slots.get(owner, ())) or prune:
                provenance.note(connection, row, source, defines=defines)


def _gone(
    connection: Connection,
    owners: Iterable[Scope],
    steps: Sequence[_Step],
    source: str,
    notices: list[Notice],
    *,
    overwrite: bool,
) -> list[Stored]:
    """What this source wrote, nobody has edited since, and it no longer has."""
    slots, gone, sources = _by_owner(steps), [], set()
    for owner in sorted(owners):
        for row in imports.marked(connection, owner, SOURCE):
            sources.add(str((metadata := metadata_of(row)).get(SOURCE)))
            if metadata.get(SOURCE) != source or row.slot in slots.get(owner, ()):
                continue
            if metadata.get(DIGEST) == digest_of(row) or (overwrite and not row.locked):
                gone.append(row)
            else:
                notices.append(Notice("remark", f"memory {row.id} is not closed, because it was edited here"))
    if sources and source not in sources:
        known = ", ".join(sorted(sources)[:_MOST_PROBLEMS])
        notices.append(
            Notice(
                "remark", f"nothing came from {source} before; if it was renamed, pass --source with one of: {known}"
            )
        )
    return gone
