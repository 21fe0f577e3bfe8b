"""Splits a function's result into slots, and the tree from which the dispatcher rebuilds it.

The tree also makes the changes to the caller's objects, lists and dicts, once the code has run.
"""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import MethodType
from typing import Any

import numpy as np

from .._errors import CompileError
from .._host_calls import is_named_tuple
from .._runtime import ndarray
from . import handles, integers, limits, packed, residence
from .arrays import Array
from .builder import Bit, active, all_of, any_of, bit_value, negate, require_within, settled
from .callers_lists import LoadedList, UnreadList
from .captures import Inputs, is_on_host
from .checks import check, refuse, request_value
from .control import usable
from .instances import Instance, KeyedDict, is_conditional
from .integers import Integer
from .ir import Value, origins
from .lists import RunTimeList
from .outside import Found
from .scalars import Scalar, boolean, cast, folded
from .state import Missing, Partial, Refusal
from .structured import Structured
from .subclasses import own_member
from .values import Method, as_array, class_of, definite, describe, is_static

type Tree = tuple[Any, ...]

_first = operator.itemgetter(0)


def _make_dict(keys: Sequence[Any], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _if_present(present: bool, value: Any) -> Any:
    return value if present else None


def scalar_on_device(cell: Any) -> Any:
    """Mark, in a tree, a 0-d array that stands for a scalar."""
    if type(cell) is ndarray:
        cell._is_scalar = True
    return cell


def _call_if(wanted: bool, function: Callable[..., None], *arguments: Any) -> None:
    if wanted:
        function(*arguments)


def _choose(numbers: Sequence[int], which: int, copy: Any, *originals: Any) -> Any:
    return originals[numbers.index(which)] if which in numbers else copy


def _refill(mapping: dict[Any, Any], contents: dict[Any, Any]) -> None:
    mapping.clear()
    mapping.update(contents)


def _call(function: Callable[..., Any], *arguments: Tree) -> Tree:
    return "call", function, arguments


def _followed_by(value: Tree, effects: Sequence[Tree]) -> Tree:
    return _call(_first, ("tuple", (value, *effects))) if effects else value


@dataclasses.dataclass
class _Built:
    """A value that the tree has already. It is kept, so that its id stays its own."""

    value: Any
    tree: Tree
    needs: Bit = True  # it is whole only where this holds


class Results:
    """Collects the slots. They are read in the order in which nodes are made here."""

    def __init__(self, inputs: Inputs) -> None:
        self.slots: list[Value] = []
        self.numbers: list[tuple[list[Value], int]] = []  # those for the host, with their bytes
        self._inputs = inputs
        self._built: dict[int, _Built] = {}
        self._arrays = self._kept = self._emptied = self._depth = 0
        self._present: Bit = True
        self._is_effect = False

    def of_call(self, result: Any) -> Tree:
        """Give the tree for a function that has returned this."""
        tree, effects = self.add(result), []
        self._is_effect = True
        for found, traced, first in self._inputs.outside.opened:
            if changes := list(self._changes(found, traced, first)):
                found.require_unseen()
                effects += changes
        return _followed_by(tree, effects)

    def _changes(self, found: Found, traced: Any, first: Any) -> Iterator[Tree]:
        target = "object", found.number
        if isinstance(traced, Instance):
            assign = operator.setitem if isinstance(traced, KeyedDict) else object.__setattr__
            yield from self._assignments(assign, target, traced.changes())
        elif isinstance(traced, UnreadList):
            tail = traced.tail
            if tail if isinstance(tail, list) else tail.now.layout is not None:
                yield _call(list.extend, target, self._contents(tail))
        elif isinstance(traced, LoadedList):
            if traced.is_changed and traced.only_grows:
                yield _call(list.extend, target, self._contents(traced.added()))
            elif traced.is_changed:
                yield _call(operator.setitem, target, self.add(slice(None)), self._contents(traced))
        elif first is not None:
            yield from self._item_changes(found, traced, first)

    def _item_changes(self, found: Found, now: Any, first: Any) -> Iterator[Tree]:
        target, is_list = ("object", found.number), isinstance(now, list)
        old, new = (dict(enumerate(x)) if is_list else x for x in (first, now))
        changed = {key: x for key, x in new.items() if key not in old or x is not old[key]}
        for key in changed:
            found.note_assigned(("item", found.place, key))
        if is_list and len(new) != len(old):
            yield _call(operator.setitem, target, self.add(slice(None)), self._contents(now))
        elif list(new)[: len(old)] != list(old):
            yield _call(_refill, target, self._contents(now))
        else:
            yield from self._assignments(operator.setitem, target, changed)

    def _assignments(
        self, assign: Callable[..., None], target: Tree, values: dict[Any, Any]
    ) -> Iterator[Tree]:
        for key, held in values.items():
            wanted: Bit = True
            value = held
            while is_conditional(value):
                if isinstance(value.otherwise, Refusal):
                    unwanted_or_present = any_of(negate(wanted), value.present)
                    check(unwanted_or_present, CompileError, "{}", value.otherwise.message)
                else:
                    wanted = all_of(wanted, value.present)
                value = value.value
            if wanted is True and value is not Missing.UNBOUND:
                yield _call(assign, target, ("constant", key), self.add(usable(value)))
            elif wanted is not False and value is not Missing.UNBOUND:
                head = self.add(boolean(wanted)), ("constant", assign), target, ("constant", key)
                with self._only_if(wanted):
                    tree = _call(_call_if, *head, self.add(usable(value)))
                yield tree

    @contextmanager
    def _only_if(self, present: Bit) -> Iterator[None]:
        """Add values that are built even where they are absent, and so have no memory."""
        outer, self._present = self._present, all_of(self._present, present)
        try:
            yield
        finally:
            self._present = outer

    def add(self, value: Any) -> Tree:
        active().spend()
        self._depth += 1
        try:
            require_within(limits.CONTAINER_DEPTH, self._depth - 1)
            return self._tree_of(value)
        finally:
            self._depth -= 1

    def _tree_of(self, value: Any) -> Tree:
        if isinstance(value, Partial) and not isinstance(settled(value.present), bool):
            flag = self.add(boolean(value.present))
            with self._only_if(value.present):
                return _call(_if_present, flag, self.add(value.value))
        value = folded(definite(value))
        if isinstance(value, Integer | Scalar):
            return self._number(value)
        if (tree := self._again(value)) is not None:
            return tree
        if isinstance(value, Array) and value.root.piece:
            return _call(packed.unsplit, ("constant", value.dtype), self.add(value.pieces()))
        if isinstance(value, Array):
            return self._array(value, value)
        if isinstance(value, Instance):
            return self._instance(value)
        if isinstance(value, RunTimeList) or type(value) in (list, dict):
            emptied, tree = self._emptied, self._contents(value)
            return tree if self._inputs.is_frozen else self._keep(value, tree, emptied)
        if type(value) is tuple:
            return "tuple", tuple(map(self.add, value))
        if is_named_tuple(value):
            if own_member(type(value), ["__new__", "__init__"]):  # which must not run again
                return _call(value._make, self.add(tuple(value)))
            return _call(type(value), *map(self.add, value))
        if isinstance(value, slice):
            return _call(slice, *map(self.add, (value.start, value.stop, value.step)))
        if isinstance(value, Structured) and not self._inputs.is_frozen:
            emptied, (make, parts) = self._emptied, value.returned()
            return self._keep(value, _call(make, *map(self.add, parts)), emptied)
        if isinstance(value, handles.Handle):
            return _call(handles.object_at, self.add(value.address))
        if isinstance(value, Method) and isinstance(value.receiver, Instance):
            return _call(MethodType, self.add(value.function), self.add(value.receiver))
        if not is_static(value):
            refuse(f"returning {describe(value)} is not supported", "Return arrays and numbers.")
        return "constant", value

    def _again(self, value: Any) -> Tree | None:
        """Give the node for an object that comes from outside, or that the tree has already."""
        inputs = self._inputs
        if isinstance(value, Array):
            leaves = inputs.values[: inputs.argument_leaves] if inputs.is_frozen else inputs.values
            if (leaf := next((k for k, x in enumerate(leaves) if x is value), None)) is not None:
                return "argument", leaf
        elif not inputs.is_frozen and (found := inputs.outside.found_for(value)) is not None:
            return "object", found.number
        built = self._built.get(id(value))
        whole = built is not None and (built.needs is True or built.needs is self._present)
        return built.tree if built and whole else None

    def _keep(self, value: Any, tree: Tree, emptied: int) -> Tree:
        needs = True if emptied == self._emptied else self._present
        self._built[id(value)] = _Built(value, ("kept", self._kept), needs)
        self._kept += 1
        return "keep", (tree,)

    def _instance(self, instance: Instance) -> Tree:
        kind = instance.python_class
        if self._inputs.is_frozen:
            message = f"a module's function cannot return an object of the class {kind.__name__}"
            refuse(message, "Return arrays and numbers.")
        numbers = sorted(instance.candidates)
        which: list[Tree] = [("constant", numbers), self.add(instance.which)] if numbers else []
        # It is made before its attributes, which may refer to it.
        emptied = self._emptied
        made = self._keep(instance, _call(kind.__new__, ("constant", kind)), emptied)
        built = self._built[id(instance)]
        effects = list(self._assignments(object.__setattr__, built.tree, instance.attributes()))
        built.needs = True if emptied == self._emptied else self._present
        tree = _followed_by(made, effects)
        if not numbers:
            return tree
        chosen = _call(_choose, *which, tree, *(("object", number) for number in numbers))
        return self._keep(instance, chosen, emptied)

    def _contents(self, container: Any) -> Tree:
        if type(container) is list:
            return "list", tuple(map(self.add, container))
        if type(container) is dict:
            make = functools.partial(_make_dict, tuple(container))
            return _call(make, *map(self.add, container.values()))
        now = container.now
        if now.layout is None:
            return "list", ()
        self._emptied += self._present is not True
        arrays = now.layout.arrays(now.storage, integers.select(self._present, now.count, 0))
        return _call(now.layout.unpacked, self.add(arrays))

    def _number(self, number: Integer | Scalar) -> Tree:
        kind, place = class_of(number), residence.of_result(number)
        is_numpy = isinstance(number, Scalar) and not number.python
        # As a 0-d array, the next call's `+=` would change it for all who hold it.
        stays_a_scalar = is_numpy and self._is_effect and place is None
        on_gpu = active().target.gpu and not all(map(is_on_host, self._inputs.placing))
        if is_numpy and on_gpu and not stays_a_scalar:
            # It stays on the device, so the call need not wait for it.
            return _call(scalar_on_device, self._array(as_array(number), number))
        first = len(self.slots)
        if isinstance(number, Integer):
            self.slots.append(integers.value_of(number))
        else:
            self.slots += cast(number, np.dtype(kind)).parts
        if stays_a_scalar or not is_numpy:
            self.numbers.append((self.slots[first:], np.dtype(kind).itemsize))
        return ("number", kind) if stays_a_scalar else ("scalar", kind, place)

    def _array(self, array: Array, source: Any) -> Tree:
        buffer, shape = array.root.buffer, array.shape
        built = self._built[id(array)] = _Built(array, ("same", self._arrays))
        self._arrays += 1
        if isinstance(self._present, Value) and buffer.sources:
            if not array.ndim:
                message = "a 0-d array that exists on some paths only cannot leave the function"
                request_value(self._present, message, "Use a number, or give it on each path.")
            shape = tuple(integers.select(self._present, size, 0) for size in shape)
            built.needs, self._emptied = self._present, self._emptied + 1
        fields = integers.values_of([array.offset, *shape, *array.strides])
        self.slots += [buffer, *fields, bit_value(array.writable)]
        may_be_argument = buffer.leaf is None and any(b.leaf is not None for b in origins(buffer))
        return "array", array.dtype, array.ndim, may_be_argument, residence.of_result(source)
