"""Runs programs in processes of their own, with a cache in a temporary folder."""

import json
import os
import subprocess
import sys
import textwrap

# `check` compares with plain NumPy. At exit, the process tells what the compiler was asked for.
PRELUDE = """\
import atexit, json, os, sys
import numpy as np
import dpex
from dpex import _building, dpjit

facts = {"compiled": [], "launches": 0}
real_compile = _building._compile

def noted_compile(traced, *rest):
    facts["compiled"].append(traced.location.function)
    return real_compile(traced, *rest)

_building._compile = noted_compile

def check(function, *arguments):
    want = function.py_func(*arguments)
    with dpex.profile() as profile:
        got = function(*arguments)
    np.testing.assert_allclose(got, want, 1e-6, strict=True, err_msg=function.__name__)
    facts["launches"] += len(profile.launches)

@atexit.register
def tell():
    with open("/proc/self/maps") as maps:
        print(json.dumps(facts | {"mlir": "libMLIR" in maps.read()}))

a = np.arange(1.0, 9.0)
"""

ONE_FUNCTION = """
@dpjit
def double(x):
    return x * 2

check(double, a)
"""


class Project:
    """A user's folder of programs, and their cache."""

    def __init__(self, root):
        self.root = root
        self.parent = root / "the cache"
        self.folder = self.parent / f"user-{os.geteuid()}"

    def write(self, name, text):
        (self.root / name).write_text(textwrap.dedent(text))

    def program(self, text):
        self.write("program.py", PRELUDE + textwrap.dedent(text))

    def start(self, *arguments, **variables):
        """Start the program, or Python with these arguments. A variable of None is unset."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("DPEX_")}
        environment |= {"DPEX_DEVICE": "host", "DPEX_CACHE_DIR": self.parent}
        # Python's own cache goes by whole seconds, so it would miss our edits.
        environment |= {"PYTHONDONTWRITEBYTECODE": "1", **variables}
        return subprocess.Popen(
            [sys.executable, *(arguments or ["program.py"])],
            cwd=self.root,
            env={name: str(value) for name, value in environment.items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, **variables):
        return finish(self.start(**variables))

    def files(self, kind="*"):
        return sorted(self.folder.glob(f"*.{kind}"))


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return json.loads(output.splitlines()[-1]) | {"output": output, "errors": errors}
