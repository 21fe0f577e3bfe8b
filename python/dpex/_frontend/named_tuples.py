"""Makes a named tuple inside compiled code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import calls
from .checks import errors_at_run_time, refuse
from .frames import Frame
from .iteration import unpack
from .subclasses import is_generated_new, own_member, require_plain_named_tuple

type Meaning = Callable[[Any, Sequence[Any], Mapping[str, Any], Frame], Any]


def _is_named(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_make")


def meaning_of(callee: Any, arguments: Sequence[Any]) -> Meaning | None:
    """Give what traces a call of a named tuple's class, or of a base's ``__new__`` for one."""
    if _is_named(callee):
        return _construct
    is_new = callee is tuple.__new__ or is_generated_new(callee)
    return _allocate if is_new and arguments and _is_named(arguments[0]) else None


def _construct(
    kind: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    require_plain_named_tuple(kind, "this")
    if own_member(kind, ["__init__"]):
        refuse(
            f"making a `{kind.__name__}`, a named tuple with its own `__init__`, is not supported",
            "Move that code into `__new__`, or use a dataclass.",
        )
    if own_member(kind, ["__new__"]):
        new = frame.scope.inputs.attribute(kind, "__new__")
        return calls.call(new, [kind, *arguments], keywords, frame)
    with errors_at_run_time():
        return kind(*arguments, **keywords)


def _allocate(new: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], _: Frame) -> Any:
    kind, *rest = arguments
    require_plain_named_tuple(kind, "this")
    if new is tuple.__new__:
        rest = [unpack(items) for items in rest]
    with errors_at_run_time():
        return new(kind, *rest, **keywords)
