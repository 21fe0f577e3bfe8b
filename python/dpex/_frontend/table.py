"""The table of what compiled code can call: functions, and the methods and attributes of arrays.

An implementation takes traced values under NumPy's parameter names. Its signature says what is
supported: a call with any other keyword is refused by name.
"""

from __future__ import annotations

import difflib
import functools
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from . import dpnp_constructors
from .checks import refuse

type Implementation = Callable[..., Any]

# Their objects are matched by name, so that none has to be imported. The first two mirror NumPy.
_MIRRORS = ("dpnp", "dpex.numpy")
_FOREIGN = ("scipy.fft", "scipy.special", "scipy.linalg", "scipy.linalg.lapack", "numba")
_DPNP_SCIPY = ("dpnp.scipy.special", "dpnp.scipy.linalg")
# These make arrays too, but must stay NumPy's own objects, for subscripts.
_DPNP_SOURCES = ("mgrid", "ogrid")
_OWN = ("numpy", "numpy.linalg", "numpy.fft", "numpy.random", "math", "builtins", "operator")
_OWN_NESTED = ("numpy.lib.stride_tricks",)

OFFER = "Give it a body with `@dpex.overload`, or run it in Python with `dpex.host_call`."


@dataclass(frozen=True)
class Entry:
    """Something that compiled code can call."""

    name: str
    implementation: Implementation
    subscripted: bool = False  # it is used as `np.mgrid[...]` is, and takes the index

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.implementation)

    def call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        try:
            self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            parameters = self._signature.parameters
            names = [name for name, p in parameters.items() if p.kind is not p.VAR_POSITIONAL]
            remedy = f"It takes {', '.join(names)}." if names else ""
            remedy = f"{remedy}\n{OFFER}".lstrip() if "." in self.name else remedy
            for keyword in keywords:
                if keyword not in parameters:
                    refuse(f"the `{keyword}` argument of `{self.name}` is not supported", remedy)
            refuse(f"this call of `{self.name}` is not supported: {error}", remedy)
        return self.implementation(*arguments, **keywords)


functions: dict[Any, Entry] = {}
methods: dict[str, Entry] = {}
attributes: dict[str, Implementation] = {}
setters: dict[str, Implementation] = {}
ufunc_methods: dict[str, Entry] = {}


def function[F: Implementation](*targets: Any, subscripted: bool = False) -> Callable[[F], F]:
    """Implement functions, given as objects or, if they are not NumPy's or Python's, by name."""

    def register(implementation: F) -> F:
        for target in targets:
            name = target if isinstance(target, str) else name_of(target)
            functions[target] = Entry(name, implementation, subscripted)
        return implementation

    return register


def _registrar[F: Implementation](
    entries: dict[str, Entry], owner: str, names: Sequence[str]
) -> Callable[[F], F]:
    def register(implementation: F) -> F:
        entries.update({name: Entry(f"{owner}.{name}", implementation) for name in names})
        return implementation

    return register


def method[F: Implementation](*names: str) -> Callable[[F], F]:
    """Implement methods of arrays and NumPy scalars. The first argument is one of those."""
    return _registrar(methods, "ndarray", names)


def ufunc_method[F: Implementation](*names: str) -> Callable[[F], F]:
    """Implement methods such as ``np.add.reduce``. The first argument is the ufunc."""
    return _registrar(ufunc_methods, "ufunc", names)


def attribute[F: Implementation](*names: str) -> Callable[[F], F]:
    """Implement attributes of arrays and NumPy scalars."""

    def register(implementation: F) -> F:
        attributes.update(dict.fromkeys(names, implementation))
        return implementation

    return register


def setter[F: Implementation](name: str) -> Callable[[F], F]:
    """Implement assignment to an array's attribute. A result is what the array becomes."""

    def register(implementation: F) -> F:
        setters[name] = implementation
        return implementation

    return register


@functools.cache
def load() -> None:
    """Import the modules that fill the table. Each one in ``dpex.numpy`` is found by itself."""
    from .. import numpy as library

    for module in pkgutil.iter_modules(library.__path__):
        importlib.import_module(f"{library.__name__}.{module.name}")
    for name in (
        "python_builtins",
        "python_containers",
        "python_folds",
        "python_iterators",
        "python_math",
    ):
        importlib.import_module(f"{__package__}.{name}")


def _name_in(modules: Sequence[str], target: object) -> str | None:
    for name in modules:
        members = vars(sys.modules[name]) if sys.modules.get(name) else {}
        found = [key for key, member in list(members.items()) if member is target]
        if found:
            own = getattr(target, "__name__", None)
            return f"{name}.{own if own in found else found[0]}"
    return None


def name_of(target: Any) -> str:
    name = getattr(target, "__name__", type(target).__name__)
    if vars(np).get(name) is target:
        return f"numpy.{name}"
    found = _name_in((*_OWN, *_OWN_NESTED, *_FOREIGN, "dpnp"), target)
    return (found or _public_name(target, name)).removeprefix("builtins.")


def _public_name(target: Any, name: str) -> str:
    """Name a function by the outermost of its packages that has it."""
    parts = str(getattr(target, "__module__", "")).split(".")
    packages = (".".join(parts[: k + 1]) for k in range(len(parts)))
    holders = (
        p for p in packages if getattr(sys.modules.get(p), "__dict__", {}).get(name) is target
    )
    return next((f"{package}.{name}" for package in holders), name)


def is_dpnp_twin(function: Any, target: Any) -> bool:
    """Whether a function is dpnp's, and compiled code reads it as this one of NumPy's."""
    if not str(getattr(function, "__module__", "")).startswith("dpnp"):
        return False
    name = _name_in(("dpnp", "dpnp.linalg", "dpnp.fft"), function)
    return name is not None and target is _in_numpy(name.removeprefix("dpnp."))


def mirrored(module: ModuleType, name: str) -> Any:
    """Give what stands for a name in a module that mirrors NumPy, or None if nothing does."""
    path = f"{module.__name__}.{name}"
    if path == "dpnp.erf":  # where older versions have it
        return module.scipy.special.erf
    if path == "dpnp.fft":  # some of its functions make arrays
        return None
    if path.startswith("dpnp."):
        if name in _DPNP_SOURCES:
            dpnp_constructors.use_default_queue()
        elif dpnp_constructors.makes_arrays(vars(module).get(name)):
            return None
    for mirror in _MIRRORS:
        if path.startswith(f"{mirror}."):
            return _in_numpy(path.removeprefix(f"{mirror}."))
    return None


def _in_numpy(path: str) -> Any:
    found: Any = np
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def find(target: Any) -> Entry | None:
    try:
        return functions.get(target)
    except (TypeError, ValueError):  # it cannot be hashed
        return None


def resolve(target: Any) -> Entry | None:
    """Find a function's entry, under whichever module's name it goes."""
    if isinstance(target, str):
        return None
    if (entry := find(target)) is not None:
        return entry
    if name := _name_in(_DPNP_SCIPY, target):
        return find(name.removeprefix("dpnp."))
    if name := _name_in(("dpnp", "dpnp.linalg", "dpnp.fft"), target):
        entry = find(name) or find(_in_numpy(name.removeprefix("dpnp.")))
        if entry is None or not dpnp_constructors.makes_arrays(target):
            return entry
        return Entry(entry.name, dpnp_constructors.constructor(name, entry.call))
    return find(_name_in(_FOREIGN, target))


def nearest(name: str, known: Sequence[str]) -> str:
    """Give a remedy that names the supported thing most like an unsupported one."""
    by_tail = {candidate.rpartition(".")[2]: candidate for candidate in sorted(known)}
    matches = difflib.get_close_matches(name.rpartition(".")[2], by_tail, n=1, cutoff=0.3)
    return f"The nearest that works is `{by_tail[matches[0]]}`." if matches else ""


def refuse_call(name: str) -> NoReturn:
    family = name.partition(".")[0] if "." in name else ""
    names = [entry.name for entry in functions.values()]
    known = [n for n in names if (n.partition(".")[0] if "." in n else "") == family]
    if family == "scipy":  # its packages have little in common
        known = [n for n in known if n.split(".")[1] == name.split(".")[1]]
    remedy = f"{nearest(name, known)}\n{OFFER}".lstrip()
    refuse(f"`{name}` is not supported in compiled code", remedy)


def unsupported(name: str) -> Entry:
    """Give an entry that refuses to be called."""
    return Entry(name, lambda *_, **__: refuse_call(name))
