"""Local and private arrays in compiled code."""

from __future__ import annotations

from typing import Any

from ..._frontend import integers, maps
from ..._frontend.arrays import Array, Shape, allocate
from ..._frontend.builder import inside
from ..._frontend.checks import check, errors_at_run_time, refuse
from ..._frontend.control import branch
from ..._frontend.groups import allocate_local
from ..._frontend.joins import is_visible
from ..._frontend.scalars import DType
from ..._frontend.values import as_indices, static, truth
from .. import _implicit
from .._memory import LocalAccessor, PrivateArray, as_dtype
from .arguments import LocalRequest
from .calling import means, readers
from .ranges import constant_if_possible
from .work_items import WorkItem, current


def _shape(shape: Any) -> Shape:
    sizes = tuple(map(constant_if_possible, as_indices(shape)))
    message = "a local or private array needs positive extents, not {}"
    for size in sizes or (0,):
        check(integers.less(0, size), ValueError, message, sizes)
    return tuple(integers.maximum(size, 1) for size in sizes)


def _dtype(dtype: Any) -> DType:
    dtype = static(dtype, "a dtype")
    with errors_at_run_time():
        return as_dtype(dtype)


def group_array(work_item: WorkItem, shape: Shape, dtype: DType) -> Array:
    """Make an array that the items of a group share."""
    assert work_item.group_body is not None
    with inside(work_item.group_body):
        array = allocate_local(shape, dtype)
    # Loops are traced more than once, and only the last trace's arrays may take up room.
    assert array.root.buffer.op is not None
    array.root.buffer.op.pure = True
    return array


@means(LocalAccessor)
def request_local(shape: Any, dtype: Any) -> LocalRequest:
    return LocalRequest(_shape(shape), _dtype(dtype))


@means(_implicit.local.array)
def local_array(shape: Any, dtype: Any) -> Array:
    work_item, sizes = current("local.array"), _shape(shape)
    if work_item.group_body is None:
        return allocate(sizes, _dtype(dtype))
    assert work_item.group_body.parent is not None
    with inside(work_item.group_body.parent):
        if not is_visible(sizes):
            refuse(
                "the shape of a local array must be known before the launch",
                "Use constants, arguments and their shapes, or the local size.",
            )
    work_item.local_arrays.append(group_array(work_item, sizes, _dtype(dtype)))
    return work_item.local_arrays[-1]


@means(PrivateArray, _implicit.private.array)
def _private_array(shape: Any, dtype: Any, fill_zeros: Any = False) -> Array:
    current("PrivateArray")
    array = allocate(_shape(shape), _dtype(dtype))
    branch(truth(fill_zeros), lambda: maps.assign(array, 0))
    return array


def _of_request(request: LocalRequest, name: str) -> Any:
    return getattr(request, name) if name in request._fields else NotImplemented


readers[LocalAccessor] = lambda accessor, name: _of_request(
    LocalRequest(accessor.shape, accessor.dtype), name
)
