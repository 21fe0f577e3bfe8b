"""Writes the loops that the compiler reorders: nests over elements, sweeps, stencils and products.

They use the matrices `a` and `b` of `n` by `m`, and the vectors `u` of `n` and `v` of `m`. Offsets
are random, so some loops have independent iterations and their near neighbours do not.
"""

_SIZES = [5, 2, 9, 17, 19, 35, 67, 131]


def arguments(choose):
    """Give the lines that make the arguments."""
    rows, columns = choose.pick(_SIZES), choose.pick(_SIZES)
    columns = rows if choose.one_in(3) else columns
    dtype, order = choose.pick(["int64", "int64", "int32", "float64"]), choose.pick("CCCF")

    def made(*shape):
        return f"random.integers(-4, 9, {shape}).astype(np.{dtype}, order='{order}')"

    lines = [f"a = {made(rows, columns)}[:limit, :limit]"]
    lines.append(
        "b = a[::-1]" if choose.one_in(10) else f"b = {made(rows, columns)}[:limit, :limit]"
    )
    lines += [f"u = {made(rows)}[:limit]", f"v = {made(columns)}[:limit]"]
    return [*lines, f"k, (n, m) = {choose.between(-1, 2)}, a.shape"]


def _indented(lines):
    return [f"    {line}" for line in lines]


def _combined(choose, term):
    text = term()
    for _ in range(choose.between(0, 2)):
        text += f" {choose.pick('+-')} {term()}"
    return text


def _range(choose, size):
    plain = [f"1, {size} - 1"] * 5 + [f"{size} - 2, 0, -1", f"1, {size} - 1, 2", f"k, {size} - 1"]
    return f"range({choose.pick(plain)})" if not choose.errs() else f"range({size} + 1)"


def _near(choose, counter):
    return choose.pick([counter] * 5 + [f"{counter} - 1", f"{counter} + 1", "0", "-1", "k"])


def _element(choose, row, column):
    i, j = _near(choose, row), _near(choose, column)
    return choose.pick([f"a[{i}, {j}]", f"b[{i}, {j}]"] * 2 + [f"u[{i}]", f"v[{j}]"])


def _on_element(choose, row, column):
    def term():
        return _element(choose, row, column)

    value = _combined(choose, term)
    line = choose.pick(
        [f"{term()} = {value}", f"{term()} += {value}"] * 3
        + [f"total += int({value}) % 7", f"total = max(total, int({value}) % 99)"]
    )
    return [f"if {term()} > 2:", f"    {line}"] if choose.one_in(5) else [line]


def _nest(choose):
    loops = choose.shuffled(
        [f"for i in {_range(choose, 'n')}:", f"for j in {_range(choose, 'm')}:"]
    )
    if choose.one_in(4):
        loops = [f"for i in {_range(choose, 'n')}:", "for j in range(1, min(i, m - 1)):"]
    body = [line for _ in range(choose.between(1, 2)) for line in _on_element(choose, "i", "j")]
    outer = ("i", "1") if loops[0].startswith("for i") else ("1", "j")
    before, after = (_on_element(choose, *outer) if choose.one_in(4) else [] for _ in range(2))
    return [loops[0], *_indented([*before, loops[1], *_indented(body), *after])]


def _inner_part(choose):
    return choose.pick(["1:-1"] * 3 + [":-2", "2:"])


def _sweep(choose):
    by_rows = choose.one_in(2)

    def line():
        at, part = _near(choose, "i"), _inner_part(choose)
        return f"{choose.pick('ab')}[{f'{at}, {part}' if by_rows else f'{part}, {at}'}]"

    def statement():
        total = f"{'u' if by_rows else 'v'}[i] += np.sum(np.sign({line()}))"
        update = f"{line()} {choose.pick(['=', '+='])} {_combined(choose, line)}"
        return total if choose.one_in(5) else update

    header = f"for i in {_range(choose, 'n' if by_rows else 'm')}:"
    return [header, *_indented(statement() for _ in range(choose.between(1, 2)))]


def _time_steps(choose):
    is_line = choose.one_in(3)
    names = ["u", "w"] if is_line else ["a", "b"]
    setup, body = ["w = u * 2"] if is_line else [], []

    def part(array):
        return f"{array}[{', '.join(_inner_part(choose) for _ in range(1 if is_line else 2))}]"

    for _ in range(choose.between(1, 4)):
        target, source = choose.shuffled(names)
        kind = choose.between(0, 7)
        if kind == 0:
            body.append(f"old = {target}.copy()")
            source = "old"
        if kind < 5:
            terms = _combined(choose, lambda: part(choose.pick([source] * 6 + [target])))
            body.append(f"{part(target)} {choose.pick(['=', '-='])} {terms}")
            continue
        edge, inside = choose.pick([(0, 1), (-1, -2), (0, -2), ("k", "k + 1")])
        across = "" if is_line or choose.one_in(2) else ":, "
        value = choose.pick([f"{target}[{across}{inside}]", "t"])
        body.append(f"{target}[{across}{edge}] = {value}")
    if choose.one_in(3):
        body.append("{0}, {1} = {1}, {0}".format(*names))
    ending = ["u += w"] if is_line else []
    return [*setup, f"for t in range(k, {choose.between(2, 14)}):", *_indented(body), *ending]


def _products(choose):
    lines = [
        "u += np.sum(np.sign(a) * np.sign(v), axis=1)",
        "v += np.sum(np.sign(a) * np.sign(u)[:, None], axis=0)",
        "v[:] = np.max(a - u[::-1, None], axis=0)",
        "a += u[:, None] - v",
        "a[:] = np.minimum(a, a[:, k, None] + a[k])",
        "a[1:] -= b[:-1]",
    ]
    if choose.one_in(4):
        part = choose.pick(["i:", ":i", "k:"])
        total = f"np.max(a[:, i, None] - a[:, {part}], axis=0)"
        return ["for i in range(min(n, m)):", f"    b[i, {part}] += {total}"]
    return [choose.pick(lines) for _ in range(choose.between(2, 3))]


def body(choose):
    writers = {_nest: 5, _sweep: 3, _time_steps: 4, _products: 2}
    lines = [line for _ in range(choose.between(1, 2)) for line in choose.weighted(writers)(choose)]
    return ["total = 0", *lines, "return total"]
