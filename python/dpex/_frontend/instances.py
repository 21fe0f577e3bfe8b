"""Objects of the user's classes. Each attribute is a variable, which control flow carries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from .._errors import CompileError
from .builder import IN_MAP, Bit, active, any_of, settled
from .checks import check, fail, refuse
from .control import branch, usable
from .integers import Int
from .ir import Block, Value
from .joins import Anchored, Carried, Form, MismatchError, form_of
from .state import Cell, Missing, Partial, Refusal
from .values import truth

if TYPE_CHECKING:
    from .outside import Found

_NONE_OF_THE_CALLERS = -1


def current_map() -> Block | None:
    """Give the body of the innermost parallel loop or kernel, if there is one."""
    block: Block | None = active().block
    while block is not None and IN_MAP not in block.facts:
        block = block.parent
    return block


def _or_else(value: Any, missing: Callable[[], Any], label: str) -> Any:
    """Give what a cell holds, or the result of ``missing`` on the paths that did not assign it."""
    if value is Missing.UNBOUND:
        return missing()
    if not isinstance(value, Partial):
        return usable(value)
    if isinstance(value.otherwise, Refusal):
        check(value.present, CompileError, "{}", value.otherwise.message)
        return _or_else(value.value, missing, label)
    if value.otherwise is Missing.UNBOUND:
        inner = value.value
        return branch(value.present, lambda: _or_else(inner, missing, label), missing, label=label)
    present = settled(value.present)
    return value if not isinstance(present, bool) else value.value if present else None


class Instance(Anchored, Carried):
    """An object that compiled code made, that a join copied, or that was ``found`` outside.

    An unbound cell stands for no attribute, or in one from outside for what the caller left there.
    """

    def __init__(self, kind: type, found: Found | None = None) -> None:
        super().__init__(None if found is None else 0)
        self.python_class = kind
        self.found = found
        self.made_in = None if found else current_map()
        self.cells: dict[Any, Cell] = {}
        # The caller's objects that this may be, and the number of the one that it is.
        self.candidates = frozenset([found.number] if found else [])
        self.which: Int = found.number if found else _NONE_OF_THE_CALLERS
        self.is_copy = False
        self._initial: dict[Any, Any] = {}
        self._anchor = Cell("an object", None)  # the states that have this have the other cells

    @staticmethod
    def of(kind: type, found: Found | None = None) -> Instance:
        is_callable = any("__call__" in vars(base) for base in kind.__mro__)
        return (CallableInstance if is_callable else Instance)(kind, found)

    @staticmethod
    def new(kind: type, attributes: Mapping[str, Any]) -> Instance:
        """Make an object that has these attributes, without running ``__init__``."""
        result = Instance.of(kind)
        active().store.track(result._anchor)
        for name, value in attributes.items():
            result.store(name, value)
        return result

    @staticmethod
    def copy_with(kind: type, attributes: Mapping[str, Any]) -> Instance:
        """Make what stands for some other object, and so may not be changed."""
        result = Instance.of(kind)
        result.is_copy = True
        result.cells = {name: Cell(result._label(name), x) for name, x in attributes.items()}
        return result

    def _label(self, name: Any) -> str:
        owner = self.found.label if self.found else self.python_class.__name__
        return f"`{owner}.{name}`"

    def _add_cell(self, name: Any, value: Any) -> None:
        self._initial[name] = value
        self.cells[name] = cell = Cell(self._label(name), value)
        active().store.track_from_start(cell, None if self.found else self._anchor)

    def _fetch(self, name: Any, *, own: bool) -> Any:
        return self.found.attribute(name, own=own) if self.found else Missing.UNBOUND

    def _place(self, name: Any) -> Any:
        return self.found and ("stored", self.found.place, name)

    def _peek(self, name: Any, *, own: bool = False) -> Any:
        # Read before any assignment, it is a variable from the start, so loops carry it plainly.
        if name not in self.cells and (value := self._fetch(name, own=own)) is not Missing.UNBOUND:
            self._add_cell(name, value)
        return self.cells[name].value if name in self.cells else Missing.UNBOUND

    def load(
        self, name: Any, missing: Callable[[], Any] | None = None, *, own: bool = False
    ) -> Any:
        """Give a stored attribute, or else the result of ``missing``.

        ``own`` says that the class has something of this name that is no plain value.
        """

        def unassigned() -> Any:
            if (value := self._fetch(name, own=own)) is not Missing.UNBOUND:
                return value
            return self.fail_to_find(name) if missing is None else missing()

        return _or_else(self._peek(name, own=own), unassigned, self._label(name))

    def fail_to_find(self, name: Any) -> Any:
        fail(AttributeError, "'{}' object has no attribute '{}'", self.python_class.__name__, name)

    def has(self, name: Any) -> Bit:
        value = self._peek(name)
        if isinstance(value, Partial) and value.otherwise is Missing.UNBOUND:
            return any_of(value.present, self._fetch(name, own=False) is not Missing.UNBOUND)
        return value is not Missing.UNBOUND or self._fetch(name, own=False) is not Missing.UNBOUND

    def store(self, name: Any, value: Any) -> None:
        if name in self.cells and self.cells[name].value is value:
            return  # as after `self.x += 1` for an array
        if self.is_copy or active().store.is_frozen(self._anchor):
            refuse(
                f"assigning to {self._label(name)} is not supported: the object is in a list "
                "whose length is known only at run time, or is one of several where paths meet",
                "Keep one object and assign its attributes, or make a new one.",
            )
        if self.made_in is not current_map():
            refuse(
                f"{self._label(name)} is changed inside a prange loop or a kernel",
                "Iterations run in any order. Reduce into a variable, and assign that afterwards.",
            )
        if self.found:
            self.found.note_assigned(self._place(name))
        if name not in self.cells:
            self._add_cell(name, Missing.UNBOUND)
        self.cells[name].value = value

    def attributes(self) -> dict[str, Any]:
        """Give all that is stored. Some may be unbound on some paths."""
        if self.found:
            names = dict.fromkeys([*self.found.attribute_names(), *self.changes()])
            return {name: self._peek_or_fetch(name) for name in names}
        return self.changes()

    def _peek_or_fetch(self, name: str) -> Any:
        value = self._peek(name)
        return self._fetch(name, own=False) if value is Missing.UNBOUND else value

    def changes(self) -> dict[Any, Any]:
        """Give what compiled code has assigned. Some may be unbound on some paths."""
        return {
            name: cell.value
            for name, cell in self.cells.items()
            if cell.value is not self._initial.get(name, Missing.UNBOUND)
        }

    def freeze(self) -> None:
        """Forbid changes to an object of which a copy has been made."""
        active().store.freeze(self._anchor)

    def form(self, values: Sequence[Instance], changed: frozenset[int]) -> Form:
        kind, names = self.python_class, list(self.attributes())
        for x in values:
            differs = x.python_class is not kind or x.attributes().keys() != set(names)
            if differs or not changed.isdisjoint(map(id, x.cells.values())):
                raise MismatchError(self, x)
            if x.found and any(map(is_conditional, x.changes().values())):
                raise MismatchError(self, x)
            x.freeze()
        candidates = frozenset().union(*(x.candidates for x in values))

        def parts(x: Instance) -> tuple[Any, ...]:
            return x.which, *map(x.attributes().__getitem__, names)

        def rebuild(carried: Iterator[Value]) -> Instance:
            which, *rest = inner.rebuild(carried)
            result = Instance.copy_with(kind, dict(zip(names, rest, strict=True)))
            result.which, result.candidates = which, candidates
            return result

        inner = form_of(list(map(parts, values)), changed)
        signature = kind, candidates, inner.signature
        return Form(signature, inner.types, lambda x: inner.take_apart(parts(x)), rebuild)

    def special(self, name: str, *arguments: Any) -> Any:
        """Call a method such as ``__add__``. Give NotImplemented if the class has none."""
        from . import classes  # which is built on this module

        return classes.call_special(self, name, arguments, {})

    def truth(self) -> Bit:
        for name in "__bool__", "__len__":
            if (answer := self.special(name)) is not NotImplemented:
                return truth(answer)
        return True

    def as_constant(self) -> Any:
        return self.found.compiled_in() if self.found else NotImplemented


class CallableInstance(Instance):
    """One whose class has ``__call__``, so that it passes for a function in the tracer too."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        from . import classes

        return classes.call_special(self, "__call__", arguments, keywords)


class KeyedDict(Instance):
    """A dict of the caller's that gains a key on some paths only. It is used key by key."""

    def _label(self, name: Any) -> str:
        return f"`{self.found and self.found.label}[{name!r}]`"

    def _fetch(self, name: Any, *, own: bool) -> Any:
        assert self.found is not None
        return self.found.item(name)

    def _place(self, name: Any) -> Any:
        return self.found and ("item", self.found.place, name)

    def fail_to_find(self, name: Any) -> Any:
        fail(KeyError, "{}", str(name))

    def attributes(self) -> dict[str, Any]:
        self.refuse_as_whole()

    def special(self, name: str, *arguments: Any) -> Any:
        self.refuse_as_whole()

    def refuse_as_whole(self) -> NoReturn:
        refuse(
            "this dict gains a key on some paths only, so just `d[key]`, `key in d` and `d.get` "
            "are supported for it",
            "Give it all its keys beforehand.",
        )


def is_conditional(value: Any) -> bool:
    """Whether a cell that holds this is assigned on some paths only."""
    return isinstance(value, Partial) and value.otherwise is not None
