"""Writes views of a given shape."""

from .linear import ONE, ZERO, Linear
from .scope import Value


def _start(scope, room):
    """Give a position from 0 to `room`."""
    starts = [ZERO, room] * 2 + [ONE, Linear(2), room - 1, Linear(room.least // 2)]
    for counter in scope.counters:
        starts += [counter] * 4 + [counter + 1, counter - 1, room - counter, counter * 2]
    return scope.choose.pick([s for s in starts if s.least >= 0 and (room - s).least >= 0])


def position(scope, size):
    """Write an index into an axis that is not empty."""
    choose = scope.choose
    if choose.errs():
        beyond = [size, ZERO - size - 1, *(c + size - c.most for c in scope.counters)]
        return scope.spell(choose.pick(beyond))
    if scope.counters and choose.one_in(8):
        return f"({choose.pick(scope.counters).text()} + 3) * 5 % ({scope.spell(size)})"
    at = _start(scope, size - 1)
    return scope.spell(at - size if choose.one_in(5) else at)


def _bound(scope, at, size, omissible):
    """Write a bound from -1 to `size`, counted from either end."""
    if omissible and not scope.choose.one_in(8):
        return ""
    forms = [at] if at.least >= 0 else []
    if (at - size).most < 0:
        nearer_to_the_end = 2 * at.least > size.most
        forms += [at - size] * (4 if nearer_to_the_end else 1)
        forms += [] if nearer_to_the_end or at.least < 0 else [at] * 4
    if at == size:
        forms.append(at + 2)
    if at == Linear(-1):
        forms.append(at - size - 2)
    return scope.spell(scope.choose.pick(forms))


def slice_of(scope, size, length):
    """Write a slice that takes `length` elements from an axis."""
    choose = scope.choose
    if length.least > 2 and choose.errs():
        length -= 1
    steps = [k for k in (2, 3) if length.least > 0 and (size - (length - 1) * k).least > 0]
    step = choose.pick([1, *steps])
    span = (length - 1) * step + 1
    first = _start(scope, size - span)
    end = first + span
    if choose.one_in(7):
        start = _bound(scope, end - 1, size, end == size)
        stop = _bound(scope, first - 1, size, first == ZERO)
        return f"{start}:{stop}:{scope.spell(Linear(-step))}"
    text = f"{_bound(scope, first, size, first == ZERO)}:{_bound(scope, end, size, end == size)}"
    return text if step == 1 else f"{text}:{scope.spell(Linear(step))}"


def _match_axes(scope, source, shape, broadcasts):
    """For each axis of `shape`, give the axis of `source` that it runs along, or None."""
    free, axes = list(range(len(source.shape))), []
    for length in reversed(shape):
        fitting = [axis for axis in free if (source.shape[axis] - length).least >= 0]
        if not fitting or (broadcasts and scope.choose.one_in(10)):
            axes.append(None)
            continue
        mixes = len(fitting) > 1 and scope.choose.one_in(5 if len(free) <= len(shape) else 2)
        axes.append(scope.choose.pick(fitting) if mixes else fitting[-1])
        free.remove(axes[-1])
    return axes[::-1] if all(source.shape[axis].least > 0 for axis in free) else None


def view(scope, source, shape, *, broadcasts):
    """Write a view of `source` that broadcasts to `shape`, or give None.

    With `broadcasts`, it may be shorter than it could be.
    """
    axes = _match_axes(scope, source, shape, broadcasts)
    if axes is None:
        return None
    lengths, parts = {}, []
    for axis, size in enumerate(source.shape):
        if axis not in axes:
            parts.append(position(scope, size))
            continue
        stretched = broadcasts and size.least > 0 and scope.choose.one_in(16)
        lengths[axis] = ONE if stretched else shape[axes.index(axis)]
        parts.append(slice_of(scope, size, lengths[axis]))
    while parts and parts[-1] == ":":
        parts.pop()
    text = f"{source.text}[{', '.join(parts)}]" if parts else source.text

    kept = [axis for axis in axes if axis is not None]
    if kept != sorted(kept):
        order = tuple(sorted(kept).index(axis) for axis in kept)
        text += ".T" if kept == sorted(kept, reverse=True) else f".transpose{order}"
    while axes and axes[0] is None:
        axes.pop(0)
    if None in axes:
        text += f"[{', '.join('None' if axis is None else ':' for axis in axes)}]"
    return Value(text, source.dtype, tuple(lengths.get(axis, ONE) for axis in axes))
