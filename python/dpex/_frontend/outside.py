"""Objects and containers from outside. Code holds for any others that are made alike.

A call finds each by the path that the trace took to it, and checks its class. Only what the
function reads of an object counts, so it may hold anything else.
"""

from __future__ import annotations

import enum
import functools
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._eager.mirrors import Mirror, original_of
from . import handles, limits, structured
from .builder import active, located, require_within
from .callers_lists import LoadedList, UnreadList, can_load
from .checks import refuse
from .instances import Instance, KeyedDict
from .integers import Int
from .lessons import Lessons, Place, start_again
from .scalars import is_number
from .source import Location
from .state import Missing
from .values import Method, is_tuple

if TYPE_CHECKING:
    from .captures import Inputs

# Their objects mean something to the tracer, which knows them by identity.
LIBRARIES = {"numpy", "scipy", "dpnp", "dpctl", "dpex", "numba", "functools"}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
# Beyond these lengths, a list's items are not compiled one by one if that can be avoided.
_MAX_ITEMISED, _MAX_ITEMISED_IF_VARYING, _MAX_ITEMISED_IF_READ = 64, 16, 5000


def _is_plain_class(kind: type) -> bool:
    """Whether a class adds nothing to its objects but attributes."""
    module, members = str(kind.__module__), vars(kind)
    if kind is types.SimpleNamespace or module == "typing":
        return True
    is_generator = module.startswith("dpex.random") and "._compiled" not in module
    if module.partition(".")[0] in LIBRARIES and not is_generator:
        return False
    return (
        kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
        and not isinstance(members.get("__new__"), types.BuiltinFunctionType)
        and "__getattribute__" not in members
        and "__sycl_usm_array_interface__" not in members
    )


def has_instances(kind: type) -> bool:
    """Whether the objects of a class are traced attribute by attribute."""
    bases = kind.__mro__[:-1]
    return bool(bases) and not issubclass(kind, enum.Enum) and all(map(_is_plain_class, bases))


def is_opened(value: object) -> bool:
    """Whether a value is known by its class and its parts, and not by its identity."""
    if type(value) is types.MethodType:
        return has_instances(type(value.__self__))
    containers = is_tuple(value) or type(value) in (list, dict)
    objects = has_instances(type(value)) or handles.is_handled(type(original_of(value)))
    return containers or objects or structured.is_structured(value)


def _stored_names(value: object) -> tuple[str, ...]:
    names = list(getattr(value, "__dict__", ())) if type(value).__dictoffset__ else []
    for base in type(value).__mro__:
        for name, member in vars(base).items():
            is_slot = isinstance(member, types.MemberDescriptorType) and name != "__dict__"
            if is_slot and _stored(value, name) is not Missing.UNBOUND:
                names.append(name)
    return tuple(names)


def stored_attributes(value: object) -> dict[str, Any]:
    own = vars(value) if type(value).__dictoffset__ else {}
    return {
        name: own[name] if name in own else _stored(value, name) for name in _stored_names(value)
    }


def _stored(value: object, name: str) -> Any:
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return Missing.UNBOUND


@dataclass(eq=False)
class Found:
    """One of the call's objects. ``label`` is the path to it, as a program would write it."""

    inputs: Inputs
    value: Any
    number: int
    place: Place
    label: str
    in_argument: bool
    parent: Found | None = None
    compiled_in_at: Location | None = None

    @property
    def lessons(self) -> Lessons:
        return self.inputs.lessons

    @property
    def depth(self) -> int:
        return 1 if self.parent is None else self.parent.depth + 1

    def guard(self, kind: str, key: object, expected: object = None) -> None:
        self.inputs.guards[kind, self.place, key] = kind, self.number, key, expected

    def attribute(self, name: str, *, own: bool) -> Any:
        """Read what is stored, in the object or, unless ``own``, in its class. Else unbound."""
        if not own:
            value = _stored(self.value, name)
        elif type(self.value).__dictoffset__:
            value = vars(self.value).get(name, Missing.UNBOUND)
        else:
            return Missing.UNBOUND
        if value is Missing.UNBOUND:
            self.guard("unshadowed" if own else "missing", name)
            return value
        return self.inputs.capture("own" if own else "stored", self, name, value)

    def attribute_names(self) -> tuple[str, ...]:
        names = _stored_names(self.value)
        self.guard("call", _stored_names, names)
        return names

    def item(self, key: Any) -> Any:
        if isinstance(self.value, dict) and key not in self.value:
            self.guard("absent", key)
            return Missing.UNBOUND
        return self.inputs.capture("item", self, key, self.value[key])

    def length(self) -> Int:
        length: Int = self.inputs.varying("length", self, None, len(self.value))
        return length

    def address(self) -> Int:
        """Give where the object is in memory. The call keeps it alive."""
        if self.inputs.is_frozen:
            refuse(f"a module's function cannot use `{self.label}`, for it holds no Python")
        address: Int = self.inputs.varying("address", self, None, id(self.value))
        return address

    def computed(self, function: Callable[[Any], Any], *, places: bool = True) -> Any:
        """Give the array that each call makes of this object. It may say where the call runs."""
        return self.inputs.varying("call", self, function, function(self.value), places=places)

    def note_assigned(self, place: Place) -> None:
        if self.inputs.is_frozen:
            message = f"this changes `{self.label}`, of which a module has only a frozen copy"
            refuse(message, "Return the new value.")
        self.lessons.assigned.add(place)

    def compiled_in(self) -> Any:
        """Give the object itself. The code then holds for no other."""
        self.compiled_in_at = active().location
        self.guard("itself", None, self.value)
        return self.value

    def require_unseen(self) -> None:
        """Refuse a change that Python might look for before the call has returned."""
        holder: Found | None = self
        while holder is not None and holder.compiled_in_at is None:
            holder = holder.parent
        if holder is not None and holder.compiled_in_at is not None:
            with located(holder.compiled_in_at):
                refuse(
                    f"this needs `{holder.label}` itself, but changes to `{self.label}` reach it "
                    "only when the compiled function returns",
                    "Pass on its attributes instead.",
                )
        reached = self.inputs.outside.reached
        if id(self.value) in reached:
            with located(reached[id(self.value)]):
                refuse(
                    f"the function of this `host_call` can reach `{self.label}`, but changes to "
                    "that show only when the compiled function returns",
                    "Pass it the values that it needs as arguments.",
                )
        if reached:
            self.guard("call", functools.partial(_is_among, frozenset(reached)), False)


def _is_among(ids: frozenset[int], value: object) -> bool:
    return id(value) in ids


class Outside:
    """The objects of one trace.

    Attributes
    ----------
    plan
        The ``objects`` of a `_runtime.Specialization`.
    opened
        For each that can be changed, what stands for it, and what that held at first.
    reached
        By id, the objects that Python may look at during the call, and the `host_call` that may.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.plan: list[tuple[str, object, object, type, int | None]] = []
        self.opened: list[tuple[Found, Any, Any]] = []
        self.reached: dict[int, Location] = {}
        self.has_loose_lists = False
        self._inputs = inputs
        self._first: dict[int, Found] = {}
        self._traced: dict[int, Any] = {}
        self._all: list[Found] = []

    def release(self) -> None:
        for found in self._all:
            found.value = None

    def found_for(self, traced: Any) -> Found | None:
        return next((found for found, x, _ in self.opened if x is traced), None)

    def identify(self, source: tuple[str, object, object], found: Found) -> Found:
        """Put an object in the plan. Give the first one that is the same object."""
        self._all.append(found)
        first = self._first.setdefault(id(found.value), found)
        self.plan.append((*source, type(found.value), first.number))
        return first

    def open(self, source: tuple[str, object, object], found: Found) -> Any:
        value = found.value
        require_within(limits.CONTAINER_DEPTH, found.depth)
        if is_tuple(value) or type(value) is types.MethodType:
            self._all.append(found)
            self.plan.append((*source, type(value), None))
            return self._open_tuple(found) if is_tuple(value) else self._open_method(found)
        if self.identify(source, found) is found:
            self._traced[id(value)] = traced = self._open_changeable(found)
            first = traced.copy() if type(traced) in (list, dict) else None
            self.opened.append((found, traced, first))
        if id(value) not in self._traced:
            refuse("a container that holds itself is not supported")
        return self._traced[id(value)]

    def _open_tuple(self, found: Found) -> Any:
        return getattr(type(found.value), "_make", tuple)(self._items(found))

    def _open_method(self, found: Found) -> Method:
        read = functools.partial(self._inputs.capture, "attribute", found)
        return Method(
            read("__func__", found.value.__func__), read("__self__", found.value.__self__)
        )

    def _open_changeable(self, found: Found) -> Any:
        value = found.value
        if type(value) is list:
            return self._open_list(found)
        if structured.is_structured(value):
            return structured.open_array(found)
        if isinstance(value, Mirror):
            return found.attribute("__wrapped__", own=True)
        if handles.is_handled(type(value)):
            return handles.Handle(type(value), found.address())
        if type(value) is not dict:
            return Instance.of(type(value), found)
        if found.place in found.lessons.run_time_lists:
            return KeyedDict(dict, found)
        found.guard("keys", None, tuple(value))
        return self._tracked({key: found.item(key) for key in value}, found)

    def _items(self, found: Found) -> list[Any]:
        found.guard("length", None, len(found.value))
        return [found.item(position) for position in range(len(found.value))]

    def _tracked(self, container: Any, found: Found) -> Any:
        if not self._inputs.is_frozen:
            active().store.track_from_start(container)
            active().list_sites[id(container)] = found.place, container
        return container

    def _open_list(self, found: Found) -> Any:
        lessons, place, length = found.lessons, found.place, len(found.value)
        if self._inputs.is_frozen:
            return self._items(found)
        grows = place in lessons.grown or place in lessons.run_time_lists
        varies = self._inputs.history.has_changed(("keys", place, None), length)
        loose = not lessons.fixed_lengths
        # Each wrong guess costs a trace, and a list of lists would make many.
        likely = place[0] != "item" or not isinstance(place[2], int)
        likely &= length == 0 or length > _MAX_ITEMISED
        if place not in lessons.read and (grows or (loose and (varies or likely))):
            self.has_loose_lists = True
            return UnreadList(found)
        long = length > (_MAX_ITEMISED_IF_VARYING if varies else _MAX_ITEMISED_IF_READ)
        needed = place in lessons.run_time_lists
        if (needed or (loose and (grows or long))) and can_load(found.value):
            self.has_loose_lists = True
            return LoadedList(found)
        items = self._items(found)
        if needed and all(map(is_number, items)):
            return LoadedList(found, items)
        active().growth_watchers[id(items)] = functools.partial(self._note_growth, found)
        return self._tracked(items, found)

    def _note_growth(self, found: Found) -> None:
        if found.place not in found.lessons.grown:
            found.lessons.grown.add(found.place)
            start_again()
