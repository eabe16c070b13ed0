"""Keeps writes in private local files while the database is away, so that they outlive the process.

Every process on this machine that uses the database shares the folder, and any of them may empty it.
"""

import hashlib
import os
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from memori_sql.errors import StorageError, log
from memori_sql.identity import Scope, digest
from memori_sql.settings import DatabaseSettings
from memori_sql.types import Given, Report, Turn


class Write(NamedTuple):
    """One call's share of a turn. Storing it twice does no harm."""

    turn: Turn
    ready_at: datetime
    is_step: bool  # of a turn that an earlier call began
    reports: tuple[Report, ...]  # on earlier steps
    given: Given | None
    of_turn: str = ""  # that turn's uid, if it is known


@cache
def _json() -> TypeAdapter[Write]:
    return TypeAdapter(Write)


class Spool:
    """It is not thread-safe: the journal holds its lock around each use."""

    def __init__(self, address: str | None, settings: DatabaseSettings) -> None:
        """A database without an `address` lives in this process's memory, and so needs no files."""
        state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "memori_sql")
        name = hashlib.blake2b((address or "").encode(), digest_size=12).hexdigest()
        self._folder = (settings.spool_folder or state).absolute() / name if address else None
        self._room = settings.held_turns
        self._own: dict[str, Write] = {}  # so that recall has them at hand, and in case no file can be written
        self._has_warned = False

    def put(self, write: Write) -> bool:
        """False if there is room neither on disk nor in memory."""
        began = round(write.turn.created_at.timestamp() * 1e6)
        user = _user(Scope.of(write.turn))
        name = f"{began:020}-{time.time_ns():020}-{write.turn.uid}-{user}.json"
        if has_room := len(self._own) < self._room:
            self._own[name] = write
        if self._folder is None:
            return has_room
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=user, delete=False) as file:
                file.write(_json().dump_json(write))
            os.replace(file.name, self._folder / name)
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning("turns are held in memory only; set database.spool_folder to a writable folder: %s", error)
            return has_room
        return True

    def names(self) -> list[str]:
        """Oldest first."""
        return sorted({*self._own, *(it.name for it in self._files("*.json"))})

    def read(self, name: str) -> Write | None:
        """None if another process has stored it meanwhile, or it is damaged."""
        if name in self._own or self._folder is None:
            return self._own.get(name)
        try:
            return _json().validate_json((self._folder / name).read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StorageError(f"a held turn cannot be read: {error}") from None
        except ValidationError:
            log.warning("the held turn in %s is damaged, and is dropped", self._folder / name)
            return None

    def remove(self, name: str) -> None:
        self._own.pop(name, None)
        if self._folder:
            with suppress(FileNotFoundError, NotADirectoryError):
                (self._folder / name).unlink()

    def own(self) -> list[Write]:
        return list(self._own.values())

    def erase(self, user: Scope) -> None:
        """Half-written files too."""
        for name in {
            *(it for it in self._own if _user(user) in it),
            *(it.name for it in self._files(f"*{_user(user)}*")),
        }:
            self.remove(name)

    def _files(self, pattern: str) -> list[Path]:
        with suppress(OSError):
            return list(self._folder.glob(pattern)) if self._folder else []
        return []


def _user(scope: Scope) -> str:
    return digest(scope.owner("user"))
