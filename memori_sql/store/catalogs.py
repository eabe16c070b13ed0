"""The stored catalogs: one for each datasource of a namespace, and of each of its users."""

import hashlib
import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, delete, literal_column, or_, select

from memori_sql.identity import Scope
from memori_sql.sql import datasources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.datasources import NO_CLUES, Clues, Datasources
from memori_sql.store import dialect, reads
from memori_sql.store.reads import Read
from memori_sql.store.tables import CATALOGS
from memori_sql.system import clock

T = TypeVar("T")

_KEPT = 128  # in this process
_MOST = 20  # that a call chooses among, and that one owner keeps with automatic names

C = CATALOGS.c
_VISIBLE = (
    select(C.digest, C.datasource)
    .where(
        C.namespace == bindparam("namespace"), or_(C.user_id == bindparam("user_id"), C.user_id == literal_column("''"))
    )
    .order_by((C.datasource == bindparam("datasource")).desc(), C.source.desc(), C.updated_at.desc())
    .limit(literal_column(str(_MOST)))
)
_CONTENTS = _VISIBLE.add_columns(C.content, C.source)

_cache: dict[object, Any] = {}  # by the digests of source and content, so never out of date
_lock = threading.Lock()


def _cached(key: object, make: Callable[[], T]) -> T:
    with _lock:
        found: T | None = _cache.pop(key, None)
        if found is not None:
            _cache[key] = found
            return found
    made = make()
    with _lock:
        _cache[key] = made
        if len(_cache) > _KEPT:
            del _cache[next(iter(_cache))]
    return made


def digests(caller: Scope, datasource: str = "") -> Read[tuple[Any, ...]]:
    """Of the catalogs that the caller can see, with that datasource's among them if it is known."""
    parameters = {"namespace": caller.namespace, "user_id": caller.user_id, "datasource": datasource or "#"}
    return Read(_VISIBLE, parameters, lambda rows: tuple(map(tuple, rows)))


def having(connection: Connection, wanted: Read[tuple[Any, ...]]) -> Datasources:
    """Those with these `digests`. They are read only if the process does not have them."""

    def parsed(digest: str, name: str, content: str, source: str) -> Catalog:
        return _cached((digest, name), lambda: Catalog.loads(content, name, is_synced=source == "sync"))

    def read() -> Datasources:
        rows: Sequence[Any] = reads.rows(connection, _CONTENTS, wanted.parameters) if found else ()
        return Datasources([parsed(*row) for row in rows])

    return _cached(found := wanted.get(connection), read)


def of(connection: Connection, caller: Scope, datasource: str = "") -> Datasources:
    return having(connection, digests(caller, datasource))


def in_force(connection: Connection, caller: Scope, datasource: str | None = None, clues: Clues = NO_CLUES) -> Catalog:
    """That of the datasource, or else the one that the clues point to, or else all of them as one."""
    return of(connection, caller, datasource or "").meant(datasource or "", clues)


def put(connection: Connection, owner: Scope, catalog: Catalog, replacing: Collection[str] = ()) -> None:
    content, source = catalog.dumps(), "sync" if catalog.is_synced else "prompt"
    digest = hashlib.blake2b((source + content).encode(), digest_size=16).hexdigest()
    key = {"namespace": owner.namespace, "user_id": owner.user_id, "datasource": catalog.datasource}
    values = {"source": source, "updated_at": clock.now(), "digest": digest, "content": content}
    own = (C.namespace == owner.namespace, C.user_id == owner.user_id, C.datasource != catalog.datasource)
    others = connection.scalars(select(C.datasource).where(*own).order_by(C.source.desc(), C.updated_at.desc()))
    oldest = [it for it in others if datasources.is_automatic(it)][_MOST - 1 :]
    connection.execute(delete(CATALOGS).where(*own, C.datasource.in_([*replacing, *oldest])))
    insert = dialect.of(connection).insert(CATALOGS).values(**key, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=values))
