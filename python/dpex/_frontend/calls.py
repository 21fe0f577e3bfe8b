"""Calls: table entries run their implementation, and Python functions are inlined."""

from __future__ import annotations

import ast
import functools
import inspect
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from .. import _types
from .._eager.creation import MAKERS
from .._errors import CompileError
from .._extending import Vectorized
from .._host_calls import host_call
from .._jit import Function
from . import (
    classes,
    constants,
    distributions,
    expressions,
    helpers,
    host_calls,
    limits,
    named_tuples,
    placing,
    statements,
    table,
    text,
)
from .arrays import Array
from .attributes import IMMUTABLE, Method, Property, get_attribute, has_attribute
from .builder import active, checking, located, require_within
from .captures import Inputs
from .checks import Message, PathEnded, fail, refuse
from .control import branch, usable
from .frames import Closure, Frame, Scope
from .handles import Handle
from .joins import Anchored
from .list_arguments import adapted
from .lists import tracked
from .liveness import own_nodes, parameters
from .scalars import folded, is_number, nonzero
from .source import Definition, NoSourceError, find_definition
from .state import Missing
from .values import Traced, definite, describe, static, type_name

# Their Python functions are not inlined, for a refusal deep inside one would help nobody.
_LIBRARIES = {"numpy", "scipy", "dpnp", "dpex", "numba", "math", "random", "functools"}
# These keep or examine a function that they are given, so they must see the object itself.
_NEVER_CALLING = (
    *(isinstance, type, bool, len, print, dict, dict.get, dict.pop, dict.setdefault, dict.update),
    *(list.append, list.insert, list.index, list.count, list.remove, tuple.index, tuple.count),
)
_STEPS_PER_CALL = 25
_BY_NAME = {(id(hasattr), 2), (id(getattr), 2), (id(getattr), 3)}


@dataclass(frozen=True)
class ExceptionValue(Traced):
    exception: type[BaseException]
    message: Message


class Callback(Anchored):
    """A function given to a table entry, which calls it with traced values as any other."""

    def __init__(self, function: Any, frame: Frame) -> None:
        super().__init__()
        self.function, self._frame = function, frame

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return call(self.function, arguments, keywords, self._frame)


def call(callee: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> Any:
    callee = callee.function if isinstance(callee, Callback) else definite(callee)
    inputs = frame.scope.inputs
    if (body := helpers.overload_of(callee, frame)) is not None and body is not callee:
        return call(body, arguments, keywords, frame)
    if isinstance(callee, Method) and isinstance(callee.function, table.Entry):
        return _call_entry(callee.function, arguments, keywords, frame, callee.receiver)
    if isinstance(callee, Method):
        return call(callee.function, [callee.receiver, *arguments], keywords, frame)
    if isinstance(callee, MethodType) and not _is_library(callee.__func__):
        return call(callee.__func__, [callee.__self__, *arguments], keywords, frame)
    if (api := _random_api(callee)) and (meaning := api.meaning_of(callee)):
        helpers.refuse_numbas_own_stream(callee)
        return meaning(arguments, keywords, frame)
    if (meaning := classes.meaning_of(callee, inputs)) is not None:
        return meaning(*arguments, **keywords)
    if callee is host_call:
        return host_calls.trace_call(arguments, keywords, inputs)
    if isinstance(callee, Closure):
        return inline(callee, bind(callee, arguments, keywords), frame)
    if isinstance(callee, Function):
        with checking(callee._options.boundscheck):
            return call(callee.py_func, arguments, keywords, frame)
    if (api := _kernel_api(callee)) and (meaning := api.meaning_of(callee)):
        return meaning(arguments, keywords, frame)
    if (helper := helpers.meaning_of(callee)) is not None:
        return helper(arguments, keywords, frame)
    if (meaning := distributions.meaning_of(callee, inputs)) is not None:
        return call(meaning, arguments, keywords, frame)
    if isinstance(callee, table.Entry):
        return _call_entry(callee, arguments, keywords, frame)
    if isinstance(callee, _types.Number):
        return call(callee.dtype.type, arguments, keywords, frame)
    if isinstance(callee, functools.partial):
        given = inputs.attribute(callee, "args"), inputs.attribute(callee, "keywords")
        return call(callee.func, [*given[0], *arguments], {**given[1], **keywords}, frame)
    if isinstance(callee, np.vectorize):
        if callee.signature:
            refuse("`numpy.vectorize` is not supported with `signature`", "Use a prange loop.")
        options = [inputs.attribute(callee, name) for name in ("pyfunc", "otypes")]
        inputs.guard("attribute", callee, "excluded", callee.excluded)
        inputs.guard("keys", callee.excluded, None, excluded := tuple(callee.excluded))
        made = call(np.vectorize, options, {"excluded": excluded}, frame)
        return call(made, arguments, keywords, frame)
    if callee is None or is_number(callee) or isinstance(callee, Array | tuple | list | str):
        fail(TypeError, "'{}' object is not callable", type_name(callee))
    if not keywords and (id(callee), len(arguments)) in _BY_NAME:
        return _attribute_by_name(callee is hasattr, frame, *arguments)
    entry = table.resolve(callee)
    if entry is not None and not entry.subscripted:
        if "device" in keywords and entry is table.find(callee) and callee in MAKERS:
            keywords = placing.without_device(keywords, inputs)
        return _call_entry(entry, arguments, keywords, frame)
    if (making := named_tuples.meaning_of(callee, arguments)) is not None:
        return making(callee, arguments, keywords, frame)
    if isinstance(callee, FunctionType) and not _is_library(callee):
        try:
            closure = read_function(callee, inputs)
        except NoSourceError as error:
            refuse(str(error), table.OFFER)
        with _offering_if_installed(callee):
            return inline(closure, bind(closure, arguments, keywords), frame)
    return _call_other(callee, arguments, keywords)


@contextmanager
def _offering_if_installed(function: FunctionType) -> Iterator[None]:
    """Say what to do about a refusal inside a package, whose source is not the user's to change."""
    try:
        yield
    except CompileError as error:
        folders = tuple(f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "platlib"))
        if function.__code__.co_filename.startswith(folders) and table.OFFER not in str(error):
            error.args = (f"{error}\n{table.OFFER}",)
        raise


def _kernel_api(value: Any) -> Any:
    """Give the module that knows the kernel API, if a value may be part of that. Else give None."""
    defined = value if isinstance(value, type | FunctionType) else type(value)
    if not str(defined.__module__).startswith(("dpex.kernel_api", "dpctl.")):
        return None
    from ..kernel_api._compiled import meanings

    return meanings


def _random_api(value: Any) -> Any:
    """Give the module that knows random numbers, if a value may be about them. Else give None."""
    defined = type(value.__self__) if isinstance(value, MethodType | BuiltinMethodType) else value
    modules = str(getattr(defined, "__module__", "")), str(getattr(value, "__module__", ""))
    if not any(x.startswith(("dpex.random", "numpy.random")) for x in modules):
        return None
    from ..random._compiled import meanings

    return meanings


def _attribute_by_name(asks: bool, frame: Frame, owner: Any, name: Any, *default: Any) -> Any:
    owner, name, inputs = definite(owner), static(name, "a name"), frame.scope.inputs
    if not isinstance(name, str):
        fail(TypeError, "attribute name must be string, not '{}'", type_name(name))
    if (asks or default) and not active().note_class_answer(has_attribute(owner, name, inputs)):
        return default[0] if default else False
    return True if asks else read_attribute(owner, name, frame)


def read_attribute(owner: Any, name: str, frame: Frame) -> Any:
    if isinstance(owner, Handle):
        return _random_api(owner.kind).attribute_of(owner, name)
    value = api.attribute_of(owner, name) if (api := _kernel_api(owner)) else NotImplemented
    if value is NotImplemented:
        value = distributions.attribute_of(owner, name, frame.scope.inputs)
    if value is NotImplemented:
        value = get_attribute(owner, name, frame.scope.inputs)
    return call(value.getter, [owner], {}, frame) if isinstance(value, Property) else value


def _is_library(function: Any) -> bool:
    module = getattr(function, "__module__", None) or ""
    return module.partition(".")[0] in _LIBRARIES and module != "dpex._sizes"


def _is_function(value: Any) -> bool:
    """Classes do not count, for they are also dtypes."""
    return (isinstance(value, Closure | Method) or callable(value)) and not isinstance(value, type)


def required_arguments(callee: Any) -> list[str] | None:
    """Name the positional parameters that have no default, where those are all that is needed."""
    if isinstance(callee, Function | Vectorized) or _types.is_numba(callee, "CPUDispatcher"):
        callee = callee.py_func
    if isinstance(callee, np.ufunc):
        return [""] * callee.nin
    if isinstance(callee, Closure):
        a = callee.definition.args
        names = [p.arg for p in (*a.posonlyargs, *a.args) if p.arg not in callee.defaults]
        return None if a.vararg else names
    if isinstance(callee, FunctionType) and not _is_library(callee):
        code = callee.__code__
        count = code.co_argcount - len(callee.__defaults__ or ())
        return None if code.co_flags & inspect.CO_VARARGS else list(code.co_varnames[:count])
    return None


def _call_entry(
    entry: table.Entry,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    frame: Frame,
    *receiver: Any,
) -> Any:
    may_call = all(entry is not table.functions.get(other) for other in _NEVER_CALLING)

    def prepared(value: Any) -> Any:
        if "." in entry.name:  # only built-ins take what may be None at run time
            value = definite(value)
        listed = entry.name.startswith("numpy.") and type(value) in (list, tuple)
        if listed and any(map(_is_function, value)):
            return type(value)(map(prepared, value))
        return Callback(value, frame) if may_call and _is_function(value) else value

    def finished(value: Any) -> Any:
        if isinstance(value, Callback):
            return value.function
        return tuple(map(finished, value)) if type(value) is tuple else folded(value)

    arguments, keywords = adapted(entry.name, arguments, keywords)
    named = {name: prepared(value) for name, value in keywords.items()}
    return finished(entry.call([*receiver, *map(prepared, arguments)], named))


def _call_other(callee: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    if isinstance(callee, type) and issubclass(callee, BaseException) and not keywords:
        return statements.raised(callee, arguments)
    owner = callee.__self__ if isinstance(callee, BuiltinMethodType) else None
    if isinstance(owner, np.ufunc):
        refuse(f"`{table.name_of(owner)}.{callee.__name__}` is not supported", table.OFFER)
    if isinstance(owner, str) and callee.__name__ == "format":
        return text.filled(owner, arguments, keywords)
    if isinstance(owner, IMMUTABLE):
        what = f"an argument of `{callee.__name__}`"
        named = {name: static(value, what) for name, value in keywords.items()}
        return tracked(constants.computed(callee, *static(tuple(arguments), what), **named))
    if not hasattr(callee, "__name__"):
        refuse(f"calling {describe(callee)} is not supported", f"Use a function. {table.OFFER}")
    table.refuse_call(table.name_of(callee))


def define(node: Definition, frame: Frame) -> Closure:
    """Evaluate a ``def`` or a ``lambda``."""
    positional = [*node.args.posonlyargs, *node.args.args]
    pairs = [
        *zip(
            positional[len(positional) - len(node.args.defaults) :], node.args.defaults, strict=True
        ),
        *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
    ]
    defaults = {p.arg: expressions.evaluate(value, frame) for p, value in pairs if value}
    return Closure(frame.closure.source, node, frame.scope, defaults)


def read_function(function: FunctionType, inputs: Inputs, *, bound: bool = False) -> Closure:
    """Make a closure of a real function. Its defaults are not read if it is already ``bound``."""
    source, definition = find_definition(function)
    inputs.guard("attribute", function, "__code__", function.__code__)
    defaults: dict[str, Any] = {}
    if not bound:
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        values = inputs.attribute(function, "__defaults__") or ()
        defaults = dict(zip(reversed(names), reversed(values), strict=False))
        if function.__code__.co_kwonlyargcount:
            defaults |= inputs.attribute(function, "__kwdefaults__") or {}
    return Closure(source, definition, Scope(function, inputs), defaults)


def bind(closure: Closure, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """Give a value for each parameter, as Python would."""
    a, kind = closure.definition.args, inspect.Parameter
    groups = (
        (a.posonlyargs, kind.POSITIONAL_ONLY),
        (a.args, kind.POSITIONAL_OR_KEYWORD),
        ([a.vararg] if a.vararg else [], kind.VAR_POSITIONAL),
        (a.kwonlyargs, kind.KEYWORD_ONLY),
        ([a.kwarg] if a.kwarg else [], kind.VAR_KEYWORD),
    )
    signature = inspect.Signature(
        [
            kind(p.arg, group, default=closure.defaults.get(p.arg, kind.empty))
            for members, group in groups
            for p in members
        ]
    )
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as error:
        fail(TypeError, "{}() {}", closure.name, str(error))
    bound.apply_defaults()
    if a.kwarg:
        tracked(bound.arguments[a.kwarg.arg])
    return [bound.arguments[name] for name in parameters(closure.definition)]


def _refuse_recursion(closure: Closure, caller: Frame | None) -> None:
    chain = [closure.name]
    while caller is not None:
        chain.insert(0, caller.closure.name)
        earlier = caller.closure
        # Two closures of one definition may call each other, as composed functions do.
        made_alike = earlier.scope is closure.scope or (
            closure.scope.parent is None and earlier.scope.function is closure.scope.function
        )
        if earlier.definition is closure.definition and made_alike:
            refuse(f"recursion is not supported: {' -> '.join(chain)}", "Use a loop.")
        caller = caller.caller


def inline(closure: Closure, values: Sequence[Any], caller: Frame | None) -> Any:
    """Trace a function's body, given a value for each parameter, and give its result."""
    _refuse_recursion(closure, caller)
    require_within(limits.CALL_DEPTH, len(active().frames) + 1)
    active().spend(_STEPS_PER_CALL)
    definition = closure.definition
    body = [definition.body] if isinstance(definition, ast.Lambda) else definition.body
    nodes = list(own_nodes(body))
    # The analysis of names recurses along a chain of `elif` before the walk gets there.
    chained = sum(isinstance(node, ast.If) and len(node.orelse) == 1 for node in nodes)
    limits.make_room(active().syntax_depth + chained)
    frame = Frame(closure, caller)
    frame.arguments = values
    for node in (definition, *nodes):
        # These change what a call means even where they never run.
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.AsyncFunctionDef):
            with located(frame.locate(node)):
                expressions.refuse_syntax(node)
    for name, value in zip(parameters(definition), values, strict=True):
        frame.scope.store(name, value)
    try:
        if isinstance(definition, ast.Lambda):
            return expressions.evaluate(definition.body, frame)
        statements.run(definition.body, frame)
        with located(frame.locate(definition)):
            result = branch(
                nonzero(frame.skipping.value),
                lambda: frame.result.value,
                label=frame.result.label,
            )
            if result is Missing.DEAD:
                raise PathEnded  # it loops for ever
            return usable(result)
    finally:
        frame.close()
