"""Lists what users can rely on, a line for each. Run it to see the lines."""

import enum
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import dpex

PACKAGE = Path(dpex.__file__).parent


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=300)


def _public(names):
    return [name for name in names if not name.startswith("_")]


def _parameters(value):
    """Give the names, kinds and defaults. Annotations may change, and sentinels have no text."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return ""
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<[^<>]* at 0x\w+>", "...", text)


def _members(title, value):
    """Leave out what Python's own classes bring, which changes with its version."""
    kind = value if isinstance(value, type) else type(value)
    foreign = [base for base in kind.__mro__ if base.__module__ in ("builtins", "enum")]
    for name in _public(dir(value)):
        if not any(hasattr(base, name) for base in foreign):
            member = inspect.getattr_static(value, name)
            if isinstance(member, enum.Enum):
                yield f"{title}.{name} = {member.value}"
            else:
                is_method = inspect.isfunction(getattr(kind, name, None))
                yield f"{title}.{name}{_parameters(getattr(kind, name)) if is_method else ''}"


def _describe(title, value, titles):
    if (first := titles.setdefault(id(value), title)) != title:
        yield f"{title} is {first}"
    elif isinstance(value, type) and issubclass(value, BaseException):
        yield from (f"{title} is a {base.__name__}" for base in value.__bases__)
    elif isinstance(value, type):
        yield title + ("" if issubclass(value, enum.Enum) else _parameters(value))
        yield from _members(title, value)
    else:
        yield title + (_parameters(value) if inspect.isroutine(value) else "")


def _module(name, titles):
    module = importlib.import_module(name)
    children = _public(x.name for x in pkgutil.iter_modules(getattr(module, "__path__", ())))
    yield name
    for member in sorted({*_public(dir(module)), *getattr(module, "__all__", ())} - {*children}):
        # NumPy's names follow the installed NumPy, and docs/functions.md lists those that work.
        if name != "dpex.numpy" or member not in np.__all__:
            yield from _describe(f"{name}.{member}", getattr(module, member), titles)
    for child in children:
        yield from _module(f"{name}.{child}", titles)


def _results():
    """Users meet these objects, though their classes have no public name."""

    def plain(x):
        return x + 1

    def body(item, x):
        x[item.get_id(0)] = 1

    function, x = dpex.dpjit(plain), np.ones(2)
    with dpex.default_device("host"), dpex.profile() as profile, dpex.timed_region("all"):
        function(x)
        dpex.asnumpy(dpex.asarray(x))
        objects = {
            "dpjit(f)": function,
            "dpjit(f).compile()": function.compile(x),
            "dpjit(signature)(f)": dpex.dpjit("(float64[::1],)")(plain),
            "kernel(f)": dpex.kernel(body),
            "device_func(f)": dpex.device_func(plain),
            "vectorize(f)": dpex.vectorize(plain),
            "load(path).f": dpex.load(Path(__file__).parents[1] / "modules/format_1.so").shift,
            "float64": dpex.float64,
            "float64[:]": dpex.float64[:],
            "profile()": profile,
        }
    for records in "inlined", "regions", "transfers":
        objects[f"profile().{records}[k]"] = getattr(profile, records)[0]
    for title, value in objects.items():
        yield from _members(f"dpex.{title}", value)


def _commands():
    options = output_of(PACKAGE / "bin/dpexc", "--help").partition("\nOptions:")[2]
    for option, value in re.findall(r"^ +(?:(-[\w-]+)|=([\w-]+))", options, re.MULTILINE):
        last = option or last
        yield f"dpexc {option or f'{last}={value}'}"
    dpex_help = sys.executable, "-m", "dpex"
    for command in re.search(r"{(.*?)}", output_of(*dpex_help, "--help"))[1].split(","):
        usage = output_of(*dpex_help, command, "--help").partition("\n\n")[0]
        yield f"python -m dpex {command}"
        for word in re.findall(r"--[\w-]+|(?<=[{,])\w+", usage):
            yield f"python -m dpex {command} {word}"


def exported_by(file):
    lines = output_of("nm", "--dynamic", "--defined-only", file).splitlines()
    return [line.split()[2] for line in lines if line.split()[1] != "A"]


def _for_c():
    yield from (f"libdpex.so: {name}" for name in exported_by(PACKAGE / "lib/libdpex.so"))
    for header in sorted((PACKAGE / "include").rglob("*.h")):
        yield f"#include <{header.relative_to(PACKAGE / 'include')}>"


def _variables():
    root = Path(__file__).parents[3]
    files = [root / "runtime/core/Settings.cpp", *(root / "python/dpex").rglob("*.py")]
    reading = r'(?:read\w+|environ\.get)\("(DPEX_\w+)"'
    return sorted({f"${name}" for x in files for name in re.findall(reading, x.read_text())})


if __name__ == "__main__":
    print(*_module("dpex", {}), *_results(), *_commands(), *_for_c(), *_variables(), sep="\n")
