"""Writes docs/functions.md from the table of what compiled code can call.

Run it with ``tools/dev run python -m tools.function_list``.
"""

import builtins
import collections
import functools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dpex._frontend import table

PAGE = Path(__file__).resolve().parent.parent / "docs" / "functions.md"

_INTRODUCTION = """\
# Supported functions

`@dpjit` compiles calls to everything here. It refuses any other function, or a keyword that it
does not support, by name. [What `@dpjit` compiles](language.md) has the rules and the limits.

`tools/dev run python -m tools.function_list` writes this page from the compiler's table.
Names are NumPy's unless said otherwise. `a.f` is a method or an attribute of arrays.

| Topic | Names |
| --- | --- |
"""


def _topic(target: Any, implementation: Any) -> str:
    """Give the first sentence of the docstring of the module that implements an entry."""
    if isinstance(target, str) and target.startswith("scipy."):
        return "SciPy"
    if isinstance(target, np.ufunc) and target.signature is None:
        return "Ufuncs"
    while isinstance(implementation, functools.partial):
        implementation = implementation.func
    summary = sys.modules[implementation.__module__].__doc__ or ""
    return re.split(r"\.\s", f"{summary} ")[0].replace("``", "`")


def _names() -> Iterator[tuple[str, str]]:
    """Give each name with its topic. Operators and the methods of containers are left out."""
    table.load()
    for entries in (table.functions, table.methods, table.ufunc_methods):
        for target, entry in entries.items():
            name = re.sub(r"^ndarray\.", "a.", entry.name).removeprefix("numpy.")
            if entry.name.startswith(("numpy.", "scipy.", "ndarray.", "ufunc.")):
                yield _topic(target, entry.implementation), name
            elif entry.name.startswith("math."):
                yield "Python's `math`", name.removeprefix("math.")
            elif vars(builtins).get(name) is target:
                yield "Python's built-ins", name
    for name, attribute in table.attributes.items():
        yield _topic(name, attribute), f"a.{name}"


def page() -> str:
    topics = collections.defaultdict(set)
    for topic, name in _names():
        topics[topic].add(name)
    rows = []
    for topic in sorted(topics, key=lambda topic: (topic.startswith("Python"), topic)):
        names = sorted(topics[topic], key=lambda name: ("." in name, name))
        rows.append(f"| {topic} | {', '.join(f'`{name}`' for name in names)} |\n")
    return _INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page())
