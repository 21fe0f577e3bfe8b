"""One inlined call: its variables, and the flags that stand for its jumps."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from .._errors import CompileError
from .builder import active, settled
from .captures import Inputs
from .checks import check, fail, refuse, refuse_unless
from .control import usable
from .joins import Anchored
from .liveness import Liveness, Names, analyse
from .source import Definition, Location, Source
from .state import Cell, Missing, Partial, Refusal


@dataclass(eq=False)
class Scope:
    """Variables, inside those of enclosing scopes, inside a real function's closure and globals."""

    function: FunctionType
    inputs: Inputs
    parent: Scope | None = None
    cells: dict[str, Cell] = field(default_factory=dict)
    globals: Names = frozenset()
    depth: int = field(default_factory=lambda: active().block.depth)

    def child(self, names: list[str], globals: Names = frozenset()) -> Scope:
        cells = {name: active().store.track(Cell(f"`{name}`")) for name in names}
        return Scope(self.function, self.inputs, self, cells, globals)

    def find(self, name: str) -> Cell | None:
        if name in self.cells:
            return self.cells[name]
        return None if self.parent is None or name in self.globals else self.parent.find(name)

    def load(self, node: ast.Name) -> Any:
        if (cell := self.find(node.id)) is None:
            return self._load_outer(node.id)
        if cell.only_readers is not None and node not in cell.only_readers:
            refuse(
                f"{cell.label} is read inside the prange loop that reduces into it",
                "Iterations of prange run in any order. Use range, or numpy.cumsum.",
            )
        return _bound(node.id, cell.value)

    def store(self, name: str, value: Any) -> None:
        if (cell := self.find(name)) is None:
            refuse(
                f"`{name}` lives outside the compiled function, and cannot be assigned",
                "Return the value, or store it in an array.",
            )
        cell.assign(value)

    def _load_outer(self, name: str) -> Any:
        function, inputs = self.function, self.inputs
        if name in function.__code__.co_freevars and name not in self.globals:
            cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
            try:
                cell.cell_contents  # noqa: B018
            except ValueError:
                refuse(f"the free variable `{name}` has no value yet")
            return inputs.cell(cell)
        for namespace in function.__globals__, function.__builtins__:
            if inputs.has(namespace, name):
                return inputs.item(namespace, name)
        fail(NameError, "name '{}' is not defined", name)


def _bound(name: str, value: Any) -> Any:
    unbound = "cannot access local variable '{}' where it is not associated with a value"
    while isinstance(value, Partial):
        present = settled(value.present)
        if value.otherwise is None and present is not True:
            return None if present is False else value
        if isinstance(value.otherwise, Refusal):
            check(present, CompileError, "{}", value.otherwise.message)
        else:
            check(present, UnboundLocalError, unbound, name)
        value = value.value
    if value is Missing.UNBOUND:
        fail(UnboundLocalError, unbound, name)
    if value is Missing.DEAD:
        # Either every path here has jumped, and this never runs, or a generator ran late.
        refuse_unless(False, f"`{name}` is read by a generator that outlives its statement")
    return usable(value)


class Closure(Anchored):
    """A function that compiled code defined, or a real one whose source has been read."""

    python_class = FunctionType

    def __init__(
        self, source: Source, definition: Definition, scope: Scope, defaults: dict[str, Any]
    ) -> None:
        super().__init__(None if defaults else scope.depth)
        self.source = source
        self.definition = definition
        self.scope = scope
        self.defaults = defaults
        self.name: str = getattr(definition, "name", "<lambda>")


class Frame:
    """The state of a call in progress."""

    def __init__(self, closure: Closure, caller: Frame | None) -> None:
        self.closure = closure
        self.caller = caller
        self.call_site = None if caller is None else active().location
        self.names: Liveness = analyse(closure.definition)
        self.scope = closure.scope.child(self.names.locals, self.names.globals)
        self._own_cells = self.scope.cells
        self.loop: ast.stmt | None = None
        track = active().store.track
        self.result = track(Cell(f"the result of `{closure.name}`", Missing.DEAD))
        self.skipping = track(Cell("a jump", False))  # set by continue, break and return
        self.stopping = track(Cell("a jump", False))  # set by break and return
        self.returned = track(Cell("a jump", False))
        self.arguments: Sequence[Any] = ()
        active().frames.append(self)

    def locate(self, node: ast.expr | ast.stmt) -> Location:
        return Location(self.closure.source, node, self.closure.name, self.call_site)

    def mangled(self, name: str) -> str:
        """Give the attribute that a name such as ``__private`` stands for in a class."""
        if not name.startswith("__") or name.endswith("__"):
            return name
        path = self.scope.function.__code__.co_qualname.split(".")
        owners = [a for a, b in itertools.pairwise(path) if "<locals>" not in (a, b)]
        owner = owners[-1].lstrip("_") if owners else ""
        return f"_{owner}{name}" if owner else name

    def prune(self, live: Names) -> None:
        """Forget the values that nothing will read, so that control flow need not carry them."""
        for name, cell in self._own_cells.items():
            if name not in live and name not in self.names.captured:
                cell.value = Missing.DEAD

    def live_after_jump(self) -> Names:
        if self.loop is None:
            return frozenset()
        return self.names.at_head[self.loop] | self.names.after[self.loop]

    def resume(self) -> None:
        """Note that this path has not jumped."""
        self.skipping.value = self.stopping.value = self.returned.value = False
        self.result.value = Missing.DEAD

    def close(self) -> None:
        active().frames.remove(self)
        kept = [cell for name, cell in self._own_cells.items() if name in self.names.captured]
        flags = self.result, self.skipping, self.stopping, self.returned
        for cell in (*self._own_cells.values(), *flags):
            if cell not in kept:
                active().store.forget(cell)
