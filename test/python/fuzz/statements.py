"""Writes statements. Each writer gives lines, or None if it has nothing to work on.

A variable keeps its dtype and shape for life, so every join of paths is one that must compile.
"""

import dataclasses

import numpy as np

from .expressions import cast, comparison, expression, filled, positions, real, storable
from .linear import ONE, ZERO, Counter, Linear
from .scope import Variable
from .views import position, view

_MOST_ITERATIONS = 600


def _bind(scope, value, memory=None, writable=True):
    name = scope.choose.name("t" if value.shape else "s")
    scope.variables.append(Variable(name, value.dtype, value.shape, memory or name, writable))
    return [f"{name} = {value.text}"]


def _fresh(value):
    """Make sure that a value has memory of its own."""
    computed = value.text.endswith(")") and value.text.startswith(("(", "np.", "abs"))
    may_be_view = not computed or ".reshape" in value.text or ".transpose" in value.text
    if value.shape and may_be_view:
        return dataclasses.replace(value, text=f"{value.text}.copy()")
    return value


def _define(scope):
    shape = () if scope.choose.one_in(5) else scope.some_shape()
    return _bind(scope, _fresh(expression(scope, shape)))


def _allocate(scope):
    shape, dtype = scope.some_shape() or (Linear(4),), scope.some_dtype()
    order = ", order='F'" if scope.choose.one_in(6) else ""
    text = (
        f"np.{scope.choose.pick(['zeros', 'ones'])}({scope.spell_shape(shape)}, np.{dtype}{order})"
    )
    return _bind(scope, Variable(text, dtype, shape))


def _name_view(scope):
    if not scope.arrays:
        return None
    source = scope.recent(scope.arrays)
    if len(source.shape) > 1 and scope.choose.one_in(4):
        # Whether this is a view or a copy depends on the strides.
        shape = source.shape[::-1]
        part = Variable(f"{source.text}.reshape{scope.spell_shape(shape)}", source.dtype, shape)
    else:
        part = view(scope, source, scope.shape_within(source), broadcasts=False)
    return part and _bind(scope, part, source.memory, source.writable)


def _target(scope):
    """Give a part of an array to write, and the array."""
    targets = [v for v in scope.variables if v.writable and (v.shape or not v.rebindable)]
    if not targets:
        return None, None
    array = scope.recent(targets)
    shape = () if scope.counters and scope.choose.one_in(4) else scope.shape_within(array)
    return view(scope, array, shape, broadcasts=False), array


def _assignable(target, array):
    is_subscript = target.text.endswith("]") and (target.text != array.text or not target.shape)
    return target.text if is_subscript else f"{target.text}[...]"


def _store(scope):
    target, array = _target(scope)
    if not target:
        return None
    choose = scope.choose
    # Reading the same memory is what makes the order of reads and writes matter.
    overlapping = [v for v in scope.variables if v.memory == array.memory]
    sources = scope.nested(variables=scope.variables + overlapping * choose.pick([0, 3, 9]))
    value = expression(sources, target.shape, choose.between(0, 2))
    operators = {"b": "|^&", "c": "+-", "f": "++--*"}.get(target.dtype.kind, "+++--*^")
    if choose.one_in(2):
        return [f"{_assignable(target, array)} = {storable(value, target.dtype).text}"]
    if not np.can_cast(np.result_type(target.dtype, value.dtype), target.dtype, "same_kind"):
        value = cast(value, target.dtype)
    if not target.shape:
        value = storable(value, target.dtype)
    elif choose.one_in(6):
        other = cast(expression(sources, target.shape, 0), target.dtype)
        return [f"np.add({value.text}, {other.text}, out={target.text})"]
    whole = target.text == array.text and array.rebindable
    left = target.text if whole else _assignable(target, array)
    return [f"{left} {choose.pick(operators)}= {value.text}"]


def _store_selection(scope):
    target, _ = _target(scope)
    if not target or not target.shape:
        return None
    choose, shape = scope.choose, target.shape
    operator = choose.pick(["=", "+="])
    if choose.one_in(2) and shape[0].least > 0:
        count = (scope.part_of(shape[0]),)
        at = filled(scope, positions(scope, count, shape[0]), count)
        value = cast(expression(scope, count + shape[1:], 1), target.dtype)
        # NumPy does not define a scatter whose values overlap its target.
        return [f"{target.text}[{at.text}] {operator} {_fresh(value).text}"]
    lines = _bind(scope, _fresh(filled(scope, comparison(scope, shape, 1), shape)))
    mask = scope.variables[-1].text
    value = cast(expression(scope, choose.pick([shape, ()]), 1), target.dtype)
    text = f"{filled(scope, value, shape).text}[{mask}]" if value.shape else value.text
    return [*lines, f"{target.text}[{mask}] {operator} {text}"]


def _rebind(scope):
    names = [v for v in scope.variables if v.rebindable and scope.affords(v.shape)]
    if not names:
        return None
    name = scope.recent(names)
    if name.shape and scope.choose.one_in(3):
        others = [v for v in scope.arrays if v.memory == name.memory or not scope.choose.parallel]
        other = scope.choose.pick(others)
        value = view(scope, other, name.shape, broadcasts=False)
        fits = value and (value.shape, value.dtype) == (name.shape, name.dtype)
        return [f"{name.text} = {value.text}"] if fits and other.writable >= name.writable else None
    sources = scope.nested(variables=scope.variables + [name] * 3)
    value = filled(scope, cast(expression(sources, name.shape), name.dtype), name.shape)
    return [f"{name.text} = {_fresh(value).text}"]


def _swap(scope):
    def keeps_memories(a, b):
        sharers = [v for v in scope.variables if v.memory in (a.memory, b.memory)]
        return not scope.choose.parallel or a.memory == b.memory or len(sharers) == 2

    names = [v for v in scope.arrays if v.rebindable and v.writable]
    pairs = [
        (a.text, b.text)
        for k, a in enumerate(names)
        for b in names[:k]
        if (a.shape, a.dtype) == (b.shape, b.dtype) and keeps_memories(a, b)
    ]
    return ["{0}, {1} = {1}, {0}".format(*scope.choose.pick(pairs))] if pairs else None


def _condition(scope):
    if scope.counters and scope.choose.one_in(2):
        counter = scope.choose.pick(scope.counters)
        middle = scope.spell(Linear((counter.least + counter.most) // 2))
        test = scope.choose.pick([f"< {middle}", f">= {middle}", f"== {middle}", "% 2", "% 3 == 0"])
        return f"{counter.text()} {test}"
    if scope.choose.one_in(3):
        name, value = scope.choose.pick(list(scope.integers.items()))
        operator = scope.choose.pick(["<", ">", "==", "!="])
        return f"{name} {operator} {value + scope.choose.between(-1, 1)}"
    return comparison(scope, (), 1).text


def _indented(lines):
    return [f"    {line}" for line in lines]


def _body(scope):
    return _indented(block(scope, scope.choose.between(1, 3)))


def _branch(scope):
    lines = [f"if {_condition(scope)}:", *_body(scope.nested())]
    if scope.exits and scope.choose.one_in(4):
        return [*lines, f"    {scope.choose.pick(scope.exits)}"]
    return [*lines, "else:", *_body(scope.nested())] if scope.choose.one_in(2) else lines


def _counting(scope, stop, exits):
    """Give a counter that stays below `stop`, its range's arguments, and the scope of the body."""
    choose = scope.choose
    most = max(_MOST_ITERATIONS // scope.repeats, 2)
    stop = stop if stop.most <= most else Linear(min(stop.least, most))
    start = choose.pick([ZERO, ZERO, ZERO, ONE, *(c for c in scope.counters if c.least >= 0)])
    counter = Counter(choose.name("i"), start.least, max(stop.most - 1, start.least))
    step = choose.pick([1, 1, 1, 1, 2, -1])
    bounds = [start, stop] if step > 0 else [stop - 1, start - 1]
    arguments = ", ".join([*map(scope.spell, bounds), *([] if step == 1 else [str(step)])])
    counters, repeats = (*scope.counters, Linear.of(counter)), scope.repeats * max(stop.most, 1)
    return counter.name, arguments, scope.nested(counters=counters, repeats=repeats, exits=exits)


def _for(scope):
    sizes = (Linear(scope.choose.between(2, 4)), *scope.some_shape())
    name, arguments, inner = _counting(scope, scope.choose.pick(sizes), ("break", "continue"))
    return [f"for {name} in range({arguments}):", *_body(inner), *_indented(_swap(inner) or [])]


def _while(scope):
    counter = Counter(scope.choose.name("i"), 0, scope.choose.between(1, 3))
    test = f"{counter.name} <= {scope.spell(Linear(counter.most))}"
    test += f" and {_condition(scope)}" if scope.choose.one_in(3) else ""
    counters = (*scope.counters, Linear.of(counter))
    inner = scope.nested(counters=counters, repeats=scope.repeats * 4, exits=("break",))
    return [f"{counter.name} = 0", f"while {test}:", *_body(inner), f"    {counter.name} += 1"]


def _own_part(scope, array, axis, counter):
    """Give the part of an array that only one iteration touches."""
    size = array.shape[axis]
    places = [counter] * 4 + [size - 1 - counter, counter + 1, counter * 2, counter - size]
    places = [at for at in places if (size - at).least > 0 and (size + at).least >= 0]
    text = f"{array.text}[{':, ' * axis}{scope.spell(scope.choose.pick(places or [counter]))}]"
    shape = array.shape[:axis] + array.shape[axis + 1 :]
    return Variable(text, array.dtype, shape, array.memory, rebindable=False)


def _prange(scope):
    choose = scope.choose
    lines = _allocate(scope) if choose.one_in(2) else []
    outputs = [array for array in scope.arrays if array.writable]
    if not outputs:
        return None
    output = scope.recent(outputs)
    axis = choose.pick([0, *range(len(output.shape))])
    name, arguments, inner = _counting(scope, output.shape[axis], ("continue",))

    taken, accumulators = {output.memory}, list(scope.accumulators)
    for _ in range(choose.between(0, 2)):
        if choose.one_in(2):
            dtype = np.dtype(choose.pick(["int64", "int32", "float64"]))
            lines += _bind(scope, Variable(f"np.{dtype}({choose.between(0, 3)})", dtype))
        elif choose.one_in(2):
            lines += _allocate(scope)
        shared = scope.recent(scope.variables)
        operators = {"i": ["+", "+", "-", "^", "|", "max", "min"], "f": ["+", "max"]}
        updatable = shared.writable if shared.shape else shared.rebindable
        if updatable and shared.memory not in taken and shared.dtype.kind in operators:
            taken.add(shared.memory)
            accumulators.append((shared, choose.pick(operators[shared.dtype.kind])))

    inputs = [v for v in scope.variables if v.memory not in taken]
    variables = [dataclasses.replace(v, writable=False, rebindable=False) for v in inputs]
    variables.append(_own_part(scope, output, axis, inner.counters[-1]))
    inner = dataclasses.replace(inner, variables=variables, accumulators=accumulators)
    body = block(inner, choose.between(0, 2)) + (_store(inner) or ["pass"])
    for accumulator in accumulators[len(scope.accumulators) :]:
        body += _update(inner, *accumulator) or []
    return [*lines, f"for {name} in prange({arguments}):", *_indented(body)]


def _update(scope, shared, operator):
    """Update something that all iterations of a prange share, so that their order cannot show."""
    choose = scope.choose
    if any(size.least == 0 for size in shared.shape):
        return None
    shape = shared.shape[-1:] if choose.one_in(4) and scope.affords(shared.shape[-1:]) else ()
    parts = [
        positions(scope, (), size).text if choose.one_in(2) else position(scope, size)
        for size in shared.shape[: len(shared.shape) - len(shape)]
    ]
    target = (
        f"{shared.text}[{', '.join(parts + [':'] * len(shape))}]" if shared.shape else shared.text
    )
    value = cast(real(expression(scope, shape, 1)), shared.dtype).text
    if shared.dtype.kind == "f":
        value = f"np.floor(np.clip({value}, -9, 9))"
    if operator in ("min", "max"):
        return [f"{target} = {f'np.{operator}imum' if shape else operator}({target}, {value})"]
    if choose.one_in(3):
        return [f"{target} = {target} {operator} {value}"]
    return [f"{target} {operator}= {value}"]


def _accumulate(scope):
    return _update(scope, *scope.choose.pick(scope.accumulators))


def block(scope, count):
    nests = scope.depth < 2
    kinds = {
        _store: 14,
        _define: 9,
        _name_view: 2,
        _rebind: 3,
        _allocate: 1,
        _swap: 1,
        _store_selection: 2,
        _accumulate: 4 * bool(scope.accumulators),
        _branch: 3 * (scope.depth < 3),
        _for: 4 * nests,
        _while: 1 * nests,
        _prange: (2 if scope.depth else 10) * (nests and scope.choose.parallel),
    }
    lines = []
    for _ in range(count):
        known = len(scope.variables)
        written = scope.choose.weighted(kinds)(scope)
        if not written:
            del scope.variables[known:]
        lines += written or _define(scope)
    return lines
