"""What the open `scope()` and `paused()` statements put in force.

They are kept in a context variable, so they follow asyncio tasks. A generator has no context of its own: what it set
there would reach whoever iterates it, and be lost if it is resumed elsewhere. So a generator's statements are kept by
its frame, and count only while that frame is on the stack.
"""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import reduce
from types import FrameType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memori_sql.identity import frames


@dataclass
class Asked:
    """The question given to `scope()`. All the calls inside are steps of one turn."""

    question: str
    uid: str = ""  # of that turn, if whoever asks has chosen it
    asker: tuple[str, str] | None = None  # the namespace and user of the first call


@dataclass(frozen=True)
class Ambient:
    """What one statement says, or several nested ones together."""

    names: Mapping[str, str] = field(default_factory=dict)
    alias: str = ""
    asked: Asked | None = None
    datasource: str = ""
    is_paused: bool = False
    is_exact: bool = False  # it takes no name and no question from the statements around it
    has_ended: bool = False  # the statement that named the user, so this is work that it started
    is_in_doubt: bool = False  # that work may be serving another user

    def around(self, inner: "Ambient") -> "Ambient":
        names = inner.names if inner.is_exact else {**self.names, **inner.names}
        is_anothers = inner.is_exact or any(
            name in self.names and names[name] != self.names[name] for name in ("namespace", "user_id")
        )
        naming = inner if "user_id" in inner.names else self
        return Ambient(
            names=names,
            alias=inner.alias or ("" if is_anothers else self.alias),
            asked=inner.asked or (None if is_anothers else self.asked),
            datasource=inner.datasource or self.datasource,
            is_paused=inner.is_paused or self.is_paused,
            has_ended=naming.has_ended,
            is_in_doubt=naming.is_in_doubt,
        )


@dataclass(eq=False)
class Statement:
    """One run of a `with` statement."""

    has_ended: bool = False
    is_void: bool = False  # it ended in another context, so its own could not be cleared of it


class Layer(NamedTuple):
    """A statement, as one task or thread has it."""

    statement: Statement
    says: Ambient
    is_inherited: bool = False  # by a thread or a pool's job, from whoever started it
    ends_with_statement: bool = False

    @property
    def only_its_pause(self) -> "Layer":
        return self._replace(says=Ambient(is_paused=self.says.is_paused))

    @property
    def doubted(self) -> "Layer":
        return self._replace(says=replace(self.says, is_in_doubt=True))

    @property
    def still_says(self) -> Ambient:
        if not self.statement.has_ended:
            return self.says
        return self.only_its_pause.says if self.ends_with_statement else replace(self.says, has_ended=True)


Layers = tuple[Layer, ...]


class Handed(NamedTuple):
    """For work that runs in a copy of its sender's context, which differs from what was handed over."""

    in_the_copy: Layers | None
    layers: Layers


in_context = ContextVar[Layers | None]("memori_ambient", default=None)
handed: WeakKeyDictionary[object, Handed] = WeakKeyDictionary()  # by task or thread
_in_generators: dict[FrameType, Layers] = {}


def current() -> Ambient:
    return reduce(Ambient.around, (it.still_says for it in in_force() if not it.statement.is_void), Ambient())


def in_force() -> Layers:
    """Outermost first."""
    layers = carried()
    if _in_generators:
        known = {it.statement for it in layers}
        held = [_in_generators.get(frame, ()) for frame in frames.running(sys._getframe(1))]
        layers += tuple(it for of_frame in reversed(held) for it in of_frame if it.statement not in known)
    return layers


def to_hand_over() -> Layers:
    """For a new task, thread or job. Its stack will not show a worker's loop on this one, so that is judged now."""
    layers = in_force()
    if any(it.statement.has_ended for it in layers) and frames.is_in_an_open_loop():
        return tuple(it.doubted if it.statement.has_ended else it for it in layers)
    return layers


def carried() -> Layers:
    """What is in force, apart from what the running generators hold."""
    layers, sent = in_context.get(), handed.get(worker()) if handed else None
    return sent.layers if sent and layers is sent.in_the_copy else layers or ()


def worker() -> object:
    return frames.current_task() or threading.current_thread()


def doubt_all_but(user_id: str) -> None:
    """Work that has outlived one user's scope and now serves another is a worker, whose next job may be anybody's."""

    def is_outlived(layer: Layer) -> bool:
        return layer.statement.has_ended and user_id not in (layer.says.names.get("user_id", user_id), layer.says.alias)

    if any(map(is_outlived, layers := carried())):
        in_context.set(tuple(it.doubted if is_outlived(it) else it for it in layers))


@contextmanager
def held_by(generator: FrameType, says: Ambient) -> Iterator[None]:
    if "user_id" in says.names:  # whoever resumes the generator must not move this user into another namespace
        says = replace(current().around(says), is_exact=True, is_paused=says.is_paused)
    layer = Layer(Statement(), says)
    in_context.set(carried())  # so that a copy of this context can be told from an empty one
    _in_generators[generator] = (*_in_generators.get(generator, ()), layer)
    try:
        yield
    finally:
        layer.statement.has_ended = True
        if others := tuple(it for it in _in_generators.pop(generator, ()) if it is not layer):
            _in_generators[generator] = others


@contextmanager
def held_by_the_context(says: Ambient) -> Iterator[None]:
    """What the running generators hold goes into the context too, which keeps the order of nesting."""
    statement = Statement()
    layers = (*in_force(), Layer(statement, says))
    added = {it.statement for it in layers[len(carried()) :]}
    token = in_context.set(layers)
    try:
        yield
    finally:
        statement.has_ended = True
        others = tuple(it for it in carried() if it.statement not in added)
        try:
            in_context.reset(token)
        except ValueError:
            statement.is_void = True
        else:
            in_context.set(others)  # statements may end in any order


def _forked() -> None:
    """The child may be a pool's worker, which serves every user."""
    in_context.set(None)
    handed.clear()
    _in_generators.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked)
