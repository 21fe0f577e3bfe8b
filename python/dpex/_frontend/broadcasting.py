"""NumPy's broadcasting, for sizes that may be known only at run time."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from . import integers
from .arrays import Array, Point, Shape
from .builder import Bit, any_of, compute, recall, remember, settled
from .checks import Field, check
from .integers import Int, equal, never_one, value_of
from .ir import INDEX
from .sizes import require_countable

type Require = Callable[[Bit], None]


def _requirer(exception: type[Exception], template: str, fields: Sequence[Field]) -> Require:
    return lambda condition: check(condition, exception, template, *fields)


def _absorbed(size: Int) -> frozenset[Int]:
    """Give the sizes that are known to be this one, or 1, because it is their broadcast."""
    return recall(("absorbed", size)) or frozenset([size])


def _known_equal(left: Int, right: Int) -> bool:
    return settled(equal(left, right)) is True


def _require_fit(size: Int, extent: Int, require: Require) -> None:
    if size == 1 or size in _absorbed(extent):
        return
    if never_one(size) or extent in _absorbed(size):
        require(equal(size, extent))
    else:
        require(any_of(equal(size, extent), equal(size, 1)))


def _broadcast_sizes(left: Int, right: Int, require: Require) -> Int:
    if right == 1 or _absorbed(right) <= _absorbed(left) or _known_equal(left, right):
        return left
    if left == 1 or _absorbed(left) <= _absorbed(right):
        return right
    # A constant is the more useful of two sizes that must be equal.
    for extent, size in sorted([(left, right), (right, left)], key=_is_dynamic):
        if never_one(extent):
            _require_fit(size, extent, require)
            return extent
    members = _absorbed(left) | _absorbed(right)
    result: Int | None = recall(("broadcast", members))
    if result is None:
        require(any_of(equal(left, right), equal(left, 1), equal(right, 1)))
        result = integers.select(equal(left, 1), right, left)
        remember(("broadcast", members), result)
        remember(("absorbed", result), members | {result})
    return result


def _is_dynamic(pair: tuple[Int, Int]) -> bool:
    return not isinstance(pair[0], int)


def broadcast_shapes(
    *shapes: Shape, exception: type[Exception] = ValueError, subject: str = "operands"
) -> Shape:
    """Give the common shape, or raise NumPy's error at run time."""
    template = f"{subject} could not be broadcast together with shapes " + "{} " * len(shapes)
    require = _requirer(exception, template, shapes)
    result: list[Int] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            result[axis] = _broadcast_sizes(result[axis], size, require)
    # Only sizes from different operands can multiply to more than one of them has.
    if len(shapes) > 1 and not any(_spans(shape, result) for shape in shapes):
        require_countable(result)
    return tuple(result)


def _spans(shape: Shape, result: Sequence[Int]) -> bool:
    """Whether an operand brings a size of its own to each axis of a broadcast."""
    padded = (1,) * (len(result) - len(shape)) + shape
    return all(size != 1 or extent == 1 for size, extent in zip(padded, result, strict=True))


def require_broadcast(shape: Shape, target: Shape, template: str, *fields: Field) -> None:
    """Raise a ValueError at run time unless a shape stretches to a target.

    Axes that the target lacks must have size 1, as in an assignment.
    """
    require = _requirer(ValueError, template, fields)
    padded = (1,) * (len(shape) - len(target)) + target
    for size, extent in zip(reversed(shape), reversed(padded), strict=False):
        _require_fit(size, extent, require)


def _stretch(index: Int, size: Int, extent: Int) -> Int:
    if size == 1 or extent == 1:
        return 0
    if never_one(size) or _known_equal(size, extent):
        return index
    parts = value_of(index), ", ", value_of(size), " to ", value_of(extent)
    return integers.wrap(compute(INDEX, "array.stretch", *parts), 0)


def broadcast_point(array: Array, shape: Shape, point: Point) -> Point:
    """Give the point of an array that broadcasting puts at a point of a shape it fits."""
    extra = array.ndim - len(shape)
    axes = zip(reversed(point), reversed(array.shape), reversed(shape), strict=False)
    return (0,) * extra + tuple(reversed([_stretch(*axis) for axis in axes]))
