"""Programs of any size. As a script, it compiles those past each limit under a cap on memory."""

import json
import linecache
import math
import resource
import sys
import types

import numpy as np

import dpex


def define(source):
    """Give the compiled `f` of a source, and its argument, which is `A` if that is assigned."""
    name = f"<generated {hash(source)}>"
    linecache.cache[name] = len(source), None, f"{source}\n".splitlines(keepends=True), name
    names = {module.__name__: module for module in (dpex, math, types)}
    names |= {"np": np, "A": np.arange(1.0, 6), "__name__": "made"}
    exec(compile(source, name, "exec"), names)
    return dpex.dpjit(names["f"]), names["A"]


def returning(expression):
    return f"def f(a): return {expression}"


def rank(n):
    return returning(f"np.ones((1,) * {n}) + 1")


def branches(n):
    cases = "".join(f" elif x == {k}: y = {k * k}\n" for k in range(1, n))
    return f"def f(a):\n x = a[4]\n if x < 0: y = 0\n{cases} else: y = -1\n return y"


def terms(n):
    return f"def f(a):\n x = a[0]\n return {' + '.join(['x'] * n)}"


def calls(n):
    helpers = "".join(f"def g{k}(a): return g{k - 1}(a) + 1\n" for k in range(1, n - 1))
    return f"def g0(a): return a\n{helpers}def f(a): return g{n - 2}(a)"


def nested(n, wrapped, name="A"):
    return f"{name} = 1\nfor _ in range({n}): {name} = {wrapped.replace('x', name)}\n"


def deep_argument(wrapped):
    return lambda n: nested(n, wrapped) + returning("len(a)")


def deep_result(n):
    return "def f(a):\n x = None\n" + " x = (x,)\n" * n + " return x"


def values(n):
    return f"A = tuple(map(float, range({n})))\n" + returning("a[-1]")


def items(n):
    return returning(f"len((0,) * {n})")


def digits(n):
    return returning(f"10 ** {n - 1} % 7")


def fan_out(n):
    helpers = "".join(f"def g{k}(a): return g{k - 1}(g{k - 1}(a))\n" for k in range(1, n + 1))
    return f"def g0(a): return a + 1\n{helpers}def f(a): return g{n}(a)"


def loop_nest(n, over):
    loops = "".join(f"{' ' * (k + 1)}for _ in {over}:\n" for k in range(n))
    return f"def f(a):\n s = 0\n{loops}{' ' * (n + 1)}s += a[0]\n return s"


def statements(n, statement):
    return f"def f(a):\n x = a[0]\n for _ in (0,) * {n}: {statement}\n return a, x"


def int_chain(n):
    steps = "  x = x * i + 1\n" * n
    return f"def f(a):\n for i in dpex.prange(2):\n  x = i\n{steps}  a[i] = x % 5\n return a.copy()"


DEPTH, VALUES = "nest more than 32 deep", "more than 10,000 separate values"
ITEMS, DIGITS, AXES = "more than 100,000 items", "more than 4,000 digits", "more than 64 axes"
PAST = {
    "rank": (rank(65), AXES),
    "huge rank": (rank(99_999), AXES),
    "new axes": (returning("a[(None,) * 64]"), AXES),
    "list in itself": ("def f(a):\n x = []\n x.append(x)\n return np.array(x)", AXES),
    "ndmin": (returning("np.array(a, ndmin=10**9)"), AXES),
    "diag_indices": (returning("np.diag_indices(3, 10**9)"), AXES),
    "branches": (branches(257), "branches and loops nest more than 256 deep"),
    "many branches": (branches(1_500), "branches and loops nest more than 256 deep"),
    "conditions": (returning(" and ".join(f"a[0] < {k + 2}" for k in range(300))), "256 deep"),
    "terms": (terms(2_001), "expressions and statements nest more than 2,000 deep"),
    "calls": (calls(101), "calls nest more than 100 deep"),
    "fresh closures": (
        "def make(): return lambda: make()()\ndef f(a): return make()()",
        "calls nest more than 100 deep",
    ),
    "tuples": (deep_argument("(x,)")(33), "argument `a` is nested more than 32 deep"),
    "lists": (deep_argument("[x]")(33), DEPTH),
    "dicts": (deep_argument("{0: x}")(100_000), DEPTH),
    "global tuples": (nested(100_000, "(x,)", "G") + returning("len(G)"), DEPTH),
    "objects": (
        nested(40, "types.SimpleNamespace(n=x)") + returning("a" + ".n" * 40),
        DEPTH,
    ),
    "results": (deep_result(33), DEPTH),
    "long tuple": (values(10_001), VALUES),
    "shared tuples": (deep_argument("(x, x)")(30), VALUES),
    "shared global tuples": (nested(30, "(x, x)", "G") + returning("len(G)"), VALUES),
    "long dict": ("A = dict.fromkeys(range(10**5), 1.0)\n" + returning("a[0]"), VALUES),
    "repeated tuple": (items(100_001), ITEMS),
    "repeated string": (returning("'a' * 10**10"), ITEMS),
    "doubled tuple": ("def f(a):\n x = (a,)\n" + " x += x\n" * 40, ITEMS),
    "tuple of a range": (returning("tuple(range(10**10))"), ITEMS),
    "padding": (returning("'a'.ljust(10**10)"), ITEMS),
    "f-string": (returning("f'{1:10000000000}'"), ITEMS),
    "percent": (returning("'%10000000000d' % 1"), ITEMS),
    "format": (returning("'{:>10000000000}'.format(1)"), ITEMS),
    "split": (returning("np.split(a, 10**9)"), ITEMS),
    "repeated list": (returning("[0] * 10**10"), "more than 100,000,000 items"),
    "digits": (digits(4_002), DIGITS),
    "power": (returning("10 ** 10**9"), DIGITS),
    "shift": (returning("1 << 10**11"), DIGITS),
    "squares": ("def f(a):\n x = 3\n" + " x *= x\n" * 40, DIGITS),
    "factorial": (returning("math.factorial(10**9)"), DIGITS),
    "comb": (returning("math.comb(10**9, 10**8)"), DIGITS),
    "perm": (returning("math.perm(10**9, 10**8)"), DIGITS),
    "round": (returning("round(5, -10**9)"), DIGITS),
    "literal": (returning(f"a[0x{'f' * 5_000}]"), DIGITS),
    "global int": ("G = (10**5000,)\n" + returning("a[G[0]]"), DIGITS),
    "steps": (
        "G = (0.5, *range(10**6))\n" + returning("np.array(G)"),
        "more than 1,000,000 steps",
    ),
    "chain of ints": (int_chain(1_001), "a chain of more than 2,000 operations"),
    "loops": (statements(4_001, "a = -a"), "more than 4,000 loops and array operations"),
}


def main():
    dpex.dpjit(lambda a: a + 1)(np.ones(2))  # libraries and threads take address space
    with open("/proc/self/statm") as sizes:  # noqa: PTH123
        mapped = int(sizes.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**30,) * 2)
    messages = {}
    for name, (source, _) in PAST.items():
        function, argument = define(source)
        try:
            function(argument)
        except Exception as error:
            messages[name] = f"{type(error).__name__}: {str(error).splitlines()[:1]}"
    json.dump(messages, sys.stdout)


if __name__ == "__main__":
    main()
