"""Structured arrays. Each field is an array of its own, which views the caller's memory."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import integers, maps, packed, table, views
from .arrays import Array, Shape
from .checks import check, errors_at_run_time, fail, refuse
from .ir import Value
from .iteration import Indexed, Items
from .joins import Carried, Form, MismatchError, form_of
from .scalars import DType, is_number, is_supported
from .subscripts import read_index
from .values import Method, definite, describe, is_index, static

if TYPE_CHECKING:
    from .outside import Found

type Path = tuple[str, ...]


def is_structured(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _paths(dtype: DType) -> Iterator[tuple[Path, DType]]:
    """Give each field that has no fields of its own."""
    for name in dtype.names or ():
        base = dtype[name].base
        inner = _paths(base) if base.names is not None else [((), base)]
        yield from (((name, *path), leaf) for path, leaf in inner)


def _field(path: Path, array: Any) -> Any:
    array = np.asarray(array)
    for name in path:
        array = array[name]
    return array


def _pieces_of_field(path: Path, piece: int, array: Any) -> Any:
    return packed.split(_field(path, array), piece)


def _assemble(kind: type, dtype: DType, ndim: int, paths: Sequence[Path], *fields: Any) -> Any:
    result = np.zeros(fields[0].shape[:ndim], dtype)
    for path, field in zip(paths, fields, strict=True):
        _field(path, result)[...] = field
    return result.view(np.recarray) if kind is np.recarray else result


def open_array(found: Found) -> Structured:
    array = found.value
    if type(array) not in (np.ndarray, np.recarray, np.memmap):
        message = f"`{found.label}` is a {type(array).__name__}, which is not supported"
        refuse(message, "Pass numpy.asarray(x) if its plain fields are what you mean.")
    found.guard("attribute", "dtype", array.dtype)
    fields = {}
    for path, dtype in _paths(array.dtype):
        if not is_supported(dtype):
            continue
        if (piece := packed.piece_size(_field(path, array))) is None:
            fields[path] = found.computed(functools.partial(_field, path))
        else:
            pieces = found.computed(functools.partial(_pieces_of_field, path, piece))
            fields[path] = packed.joined(pieces, dtype)
    if not fields:
        refuse(f"`{found.label}` has the dtype {array.dtype}, which has no field of numbers")
    return Structured(type(array), array.dtype, array.ndim, fields)


@dataclass(frozen=True, eq=False)
class Structured(Indexed, Carried):
    """A structured array, or one of its records. Fields that hold no numbers are left out."""

    kind: type
    dtype: DType
    ndim: int
    fields: dict[Path, Array]  # the axes of sub-arrays come last
    is_record: bool = False
    is_new: bool = False
    taken_from: tuple[Structured, Any] | None = None  # the array and the index that give this view

    @property
    def python_class(self) -> type:  # type: ignore[override]
        return self.dtype.type if self.is_record else self.kind

    def description(self) -> str:
        return "a record" if self.is_record else f"a {self.ndim}-d structured array"

    @property
    def shape(self) -> Shape:
        return self.arrays()[0].shape[: self.ndim]

    def arrays(self) -> list[Array]:
        return list(self.fields.values())

    def truth(self) -> Any:
        refuse(f"the truth of {describe(self)} is not supported", "Test one of its fields.")

    def items(self) -> Items:
        if self.is_record:
            names = self.dtype.names or ()
            return Items(len(names), lambda k: self._named(names[k]), len(names))
        if not self.ndim:
            fail(TypeError, "iteration over a 0-d array")
        return Items(self.shape[0], self.get_item)

    def _named(self, name: str, *, as_view: bool = False) -> Any:
        with errors_at_run_time():
            np.empty(0, self.dtype)[name]
        name = next(k for k in self.dtype.names or () if name in (k, *self._titles(k)))
        field = self.dtype[name]
        inner = {path[1:]: x for path, x in self.fields.items() if path[0] == name}
        if not inner:
            refuse(f"the field `{name}` has the dtype {field.base}, which is not supported")
        is_element = self.is_record and not field.shape
        if field.base.names is not None:
            base = np.dtype((self.dtype.type, field.base))
            rank = self.ndim + field.ndim
            return Structured(self.kind, base, rank, inner, is_element, taken_from=(self, name))
        array = inner[()]
        return (
            array.load(())
            if is_element and not as_view
            else views.view(array, views.axes_of(array))
        )

    def _titles(self, name: str) -> tuple[Any, ...]:
        fields: Any = self.dtype.fields
        return tuple(fields[name][2:])

    def _name_in(self, index: Any) -> str | None:
        """Give the field that an index chooses, or None if it chooses records."""
        if isinstance(index, list) and any(isinstance(x, str) for x in index):
            refuse("indexing by several fields at once is not supported", "Take them one by one.")
        if self.is_record and is_index(index):
            with errors_at_run_time():
                return str((self.dtype.names or ())[static(index, "the number of a field")])
        if self.is_record and not isinstance(index, str):
            refuse(f"indexing a record by {describe(index)} is not supported", "Use a name.")
        return index if isinstance(index, str) else None

    def _for_field(self, field: Array, index: Any) -> tuple[Any, ...]:
        parts = index if isinstance(index, tuple) else (index,)
        whole = (slice(None),) * (field.ndim - self.ndim)
        return (*parts, *whole) if any(x is Ellipsis for x in parts) else (*parts, ..., *whole)

    def _read_index(self, index: Any) -> Any:
        return read_index(views.transpose(self.arrays()[0], range(self.ndim)), index)

    def get_item(self, index: Any) -> Any:
        if (name := self._name_in(index := definite(index))) is not None:
            return self._named(name)
        subscript = self._read_index(index)
        copies = bool(subscript.keys) or (subscript.copies and not subscript.is_element)

        def taken(field: Array) -> Array:
            whole = self._for_field(field, index)
            return _get(field, whole) if copies else read_index(field, whole).view

        fields = {path: taken(field) for path, field in self.fields.items()}
        rank = self.ndim + next(iter(fields.values())).ndim - self.arrays()[0].ndim
        origin = None if copies else (self, index)
        return Structured(self.kind, self.dtype, rank, fields, subscript.is_element, copies, origin)

    def set_item(self, index: Any, value: Any) -> None:
        if (name := self._name_in(index := definite(index))) is not None:
            target = self._named(name, as_view=True)
            if isinstance(target, Structured):
                target._assign((...,), definite(value))
            else:
                _set(target, () if self.is_record else ..., value)
            return
        self._read_index(index)
        self._assign(index, definite(value))

    def _assign(self, index: Any, value: Any) -> None:
        self._require_whole("assigning records")
        if isinstance(value, Structured):
            # All is read first, as the source may overlap the target.
            value = value.copy()
        parts = dict(_spread(self.dtype, value))
        for path, field in self.fields.items():
            _set(field, self._for_field(field, index), parts[path])

    def _require_whole(self, what: str) -> None:
        for path, dtype in _paths(self.dtype):
            if path not in self.fields:
                refuse(f"{what} is not supported, as the field `{path[-1]}` has the dtype {dtype}")

    def copy(self) -> Structured:
        fields = {path: maps.copy(field) for path, field in self.fields.items()}
        return dataclasses.replace(self, fields=fields, is_new=True, taken_from=None)

    def _is_attribute(self, name: str) -> bool:
        """Whether a name reads a field, as it may in a ``recarray`` and in its records."""
        kind = self.python_class
        is_field = name in (self.dtype.fields or {}) and not hasattr(kind, name)
        return is_field and kind in (np.recarray, np.record)

    def attribute(self, name: str) -> Any:
        if self._is_attribute(name):
            return self._named(name)
        if not hasattr(self.python_class, name):
            fail(
                AttributeError,
                "'{}' object has no attribute '{}'",
                self.python_class.__name__,
                name,
            )
        size = integers.product(self.shape)
        known = {
            "copy": Method(table.Entry("copy", Structured.copy), self),
            "dtype": self.dtype,
            "itemsize": self.dtype.itemsize,
            "nbytes": size * self.dtype.itemsize,
            "ndim": self.ndim,
            "shape": self.shape,
            "size": size,
        }
        if name not in known:
            refuse(f"`{name}` of {describe(self)} is not supported", "Use it on a field.")
        return known[name]

    def set_attribute(self, name: str, value: Any) -> None:
        if not self._is_attribute(name):
            refuse(
                f"assigning to `{name}` of {describe(self)} is not supported", "Index it by name."
            )
        self.set_item(name, value)

    def form(self, values: Sequence[Structured], changed: frozenset[int]) -> Form:
        def outline(x: Structured) -> tuple[Any, ...]:
            return x.kind, x.dtype, x.ndim, x.is_record, x.is_new

        def rebuild(carried: Iterator[Value]) -> Structured:
            fields = dict(zip(self.fields, inner.rebuild(carried), strict=True))
            return dataclasses.replace(self, fields=fields, taken_from=None)

        for x in values:
            if outline(x) != outline(self):
                raise MismatchError(self, x)
        inner = form_of([tuple(x.arrays()) for x in values], changed)
        signature = outline(self), inner.signature
        return Form(signature, inner.types, lambda x: inner.take_apart(tuple(x.arrays())), rebuild)

    def returned(self) -> tuple[Callable[..., Any], Sequence[Any]]:
        """Give a function that makes this for the caller, and its arguments."""
        if self.taken_from is not None:
            return operator.getitem, self.taken_from
        if not self.is_new:
            message = f"{describe(self)} that is one of several where paths meet cannot be returned"
            refuse(message, "Return its index, its fields or a copy.")
        self._require_whole("returning a copy of records")
        make = functools.partial(_assemble, self.kind, self.dtype, self.ndim, list(self.fields))
        return (lambda *fields: make(*fields)[()]) if self.is_record else make, self.arrays()


def _get(array: Array, index: Any) -> Any:
    return table.functions[operator.getitem].call([array, index], {})


def _set(array: Array, index: Any, value: Any) -> None:
    table.functions[operator.setitem].call([array, index, value], {})


def _spread(dtype: DType, value: Any) -> Iterator[tuple[Path, Any]]:
    """Give what each field gets when a value is assigned to records."""
    names = dtype.names or ()
    if isinstance(value, Structured) and value.dtype == dtype:
        yield from value.fields.items()
    elif is_number(value):
        yield from ((path, value) for path, _ in _paths(dtype))
    elif isinstance(value, tuple):
        message = "could not assign tuple of length {} to structure with {} fields."
        check(len(value) == len(names), ValueError, message, len(value), len(names))
        for name, item in zip(names, value, strict=True):
            base = dtype[name].base
            inner = [((), item)] if base.names is None else _spread(base, item)
            yield from (((name, *path), part) for path, part in inner)
    else:
        remedy = "Give a tuple, a number or records of the same dtype, or assign each field."
        refuse(f"assigning {describe(value)} to records is not supported", remedy)
