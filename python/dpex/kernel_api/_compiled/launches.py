"""Traces a launch: one map over the items of a `Range`, or two over the groups and their items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ... import _runtime
from ..._errors import (
    ExecutionQueueInferenceError,
    KernelHasReturnValueError,
    UnsupportedGroupWorkItemSizeError,
    UnsupportedKernelArgumentError,
)
from ..._frontend import calls, integers
from ..._frontend.arrays import Array, Shape
from ..._frontend.builder import IN_MAP, active, checking, inside, recall
from ..._frontend.captures import Inputs
from ..._frontend.checks import PathEnded, Raised, check, errors_at_run_time, fail, refuse
from ..._frontend.frames import Frame
from ..._frontend.integers import Int
from ..._frontend.ir import Block, Value, walk
from ..._frontend.joins import is_visible
from ..._frontend.maps import close_map, open_map
from ..._frontend.values import definite, describe, type_name
from ..._types import ItemType, NdItemType, Type
from .._items import NdItem
from .._ranges import NdRange, Range
from .._tuning.tuned import TunedKernel
from .decorators import Kernel
from .fitting import fit_launch
from .launchers import Form, takes_item
from .ranges import constant_if_possible, make_nd_range, make_range
from .records import receive
from .work_items import WORK_ITEM, Position, WorkItem, place

# `host` runs groups as loops, and has no limits of its own. These are above any device's.
_HOST_GROUP_SIZE = 2**16
_HOST_LOCAL_BYTES = 2**24

type Body = Callable[[WorkItem], None]


def launch_from_python(kernel: Kernel, form: Form, values: Sequence[Any], inputs: Inputs) -> None:
    """Trace the body of `launchers.launch_function`."""
    whole, rest = values[: form.rank], values[form.rank :]
    if form.grouped:
        part = [constant_if_possible(size) for size in rest[: form.rank]]
        space, rest = make_nd_range(tuple(whole), tuple(part)), rest[form.rank :]
    else:
        space = make_range(*whole)
    if not any(isinstance(value, Array) for value in inputs.values):
        message = f"the kernel `{kernel.py_func.__name__}` is given no array"
        remedy = "A kernel runs where its arrays live, and puts its results in them."
        raise ExecutionQueueInferenceError(active().location.report(message, remedy))
    launch(kernel, space, rest, inputs, None, implicit=form.implicit)


def launch(
    kernel: Any,
    space: Any,
    arguments: Sequence[Any],
    inputs: Inputs,
    caller: Frame | None,
    *,
    implicit: bool = False,
) -> None:
    kernel, space = definite(kernel), definite(space)
    if isinstance(kernel, TunedKernel):
        refuse(
            f"the kernel `{kernel.py_func.__name__}` is autotuned, which compiled code cannot do",
            "Launch it from Python, or give the winning config to a plain kernel.",
        )
    if not isinstance(kernel, Kernel):
        fail(TypeError, "call_kernel takes a kernel, not {}", type_name(kernel))
    if not isinstance(space, Range | NdRange):
        fail(TypeError, "a kernel is launched over a Range or an NdRange, not {}", type_name(space))
    if recall(IN_MAP):
        refuse("a kernel cannot be launched from a kernel or a prange loop", "Use range.")
    with errors_at_run_time():
        with_item = takes_item(kernel.py_func, len(arguments), implicit=implicit)

    if kernel.signatures:
        given = [_item_type(space), *arguments] if with_item else arguments
        arguments = fit_launch(kernel.py_func.__name__, kernel.signatures, given)[with_item:]

    def body(work_item: WorkItem) -> None:
        code = kernel.py_func.__code__
        names = code.co_varnames[with_item : code.co_argcount]
        values = [
            receive(x, f"`{names[k]}`" if k < len(names) else f"argument {k + 1}", inputs)
            for k, x in enumerate(arguments)
        ]
        item = work_item.in_launch
        if work_item.group_body is not None:
            item = NdItem(item, work_item.in_group, work_item.group)  # type: ignore[assignment]
        values = [Position(item), *values] if with_item else values
        closure = calls.read_function(kernel.py_func, inputs)
        result = calls.inline(closure, calls.bind(closure, values, {}), caller)
        if result is not None:
            message = f"the kernel `{closure.name}` returns {describe(result)}"
            remedy = "A kernel returns nothing. Store its results in an array."
            raise KernelHasReturnValueError(active().location.report(message, remedy))

    with checking(kernel._options.boundscheck or _runtime.settings().debug):
        if isinstance(space, NdRange):
            _over_groups(_sizes(space.global_range), _sizes(space.local_range), body)
        else:
            _over_items(_sizes(space), body)


def _item_type(space: Range | NdRange) -> Type:
    if isinstance(space, NdRange):
        return NdItemType(len(space.global_range))
    return ItemType(len(space))


def _sizes(space: Sequence[Int]) -> Shape:
    return tuple(integers.maximum(size, 0) for size in space)


def _run(work_item: WorkItem, body: Body) -> None:
    builder, item = active(), work_item.in_launch
    work_item.body.facts[WORK_ITEM] = work_item
    builder.item = tuple(map(item.get_id, range(item.dimensions)))
    before = builder.store.snapshot()
    try:
        with inside(work_item.body):
            body(work_item)
    except PathEnded as ended:
        builder.store.restore(before)
        prints = any(op.name == "array.call" for op in walk(work_item.body.ops))
        if isinstance(ended, Raised) and is_visible(ended.message) and not prints:
            raise  # every item would fail alike, so none need start
        with inside(work_item.body):
            ended.emit()
    finally:
        builder.item = None


def _over_items(sizes: Shape, body: Body) -> None:
    block, point = open_map(sizes)
    item, alone = place(sizes, point), place((1,) * len(sizes), (0,) * len(sizes))
    _run(WorkItem(item, alone, item, block, None), body)
    close_map(sizes, block)


def _over_groups(whole: Shape, part: Shape, body: Body) -> None:
    part = tuple(integers.maximum(constant_if_possible(size), 1) for size in part)
    _require_group_fits(part)
    counts = tuple(total // size for total, size in zip(whole, part, strict=True))
    group_body, group = open_map(counts)
    with inside(group_body):
        block, local = open_map(part)
        point = tuple(g * size + i for g, size, i in zip(group, part, local, strict=True))
    places = place(whole, point), place(part, local), place(counts, group)
    work_item = WorkItem(*places, block, group_body)
    _run(work_item, body)
    _require_local_memory_fits(work_item.local_arrays, block)
    with inside(group_body):
        close_map(part, block, attribute="items")
    size = work_item.group_size
    close_map(
        counts, group_body, attribute=f"group_size = {size if type(size) is int else 0} : i64"
    )


def _require_group_fits(part: Shape) -> None:
    target = active().target
    most = target.max_group_size if target.launches else _HOST_GROUP_SIZE
    # Each factor is bounded first, so that the product cannot overflow.
    size = integers.product(n if isinstance(n, int) else integers.minimum(n, 2**20) for n in part)
    message = "the local size {} makes work-groups of {} items, but {} allows at most {}"
    fits = integers.at_most(size, most)
    check(fits, UnsupportedGroupWorkItemSizeError, message, part, size, target.name, most)


def _require_local_memory_fits(arrays: Sequence[Array], body: Block) -> None:
    used: set[Value] = {operand for op in walk(body.ops) for operand in op.operands}
    used |= {buffer for view in used for buffer in view.operands_if("array.view")[:1]}
    total: Int = sum(x.size * x.dtype.itemsize for x in arrays if x.root.buffer in used)
    target = active().target
    most = target.local_bytes if target.launches else _HOST_LOCAL_BYTES
    message = "the kernel needs {} bytes of local memory, but {} has {}"
    fits = integers.at_most(total, most)
    check(fits, UnsupportedKernelArgumentError, message, total, target.name, most)
