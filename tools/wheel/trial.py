"""Tries an installed dpex: ``trial MODULE BACKEND``, where dpexc made MODULE from this file.

It prints the files that the process has mapped.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

import dpex


@dpex.dpjit("(float64[:, ::1], float64[:, ::1])")
def solve_and_sum(a: Any, b: Any) -> Any:
    return np.linalg.solve(a @ a.T + np.eye(len(a)), np.exp(b)).sum(axis=0)


def main(module: str, backend: str) -> None:
    if dpex.device().backend != backend:
        sys.exit(f"the default device is {dpex.device().spec}, and not one of {backend}")
    random = np.random.default_rng(0)
    a, b = random.random((200, 200)), random.random((200, 5000))
    expected = solve_and_sum.py_func(a, b)
    for function in solve_and_sum, dpex.load(module).solve_and_sum:
        with dpex.profile() as profile:
            np.testing.assert_allclose(function(a, b), expected, atol=1e-8)
        if backend != "host" and not profile.launches:
            sys.exit(f"{function} launched no kernel")
    lines = Path("/proc/self/maps").read_text().splitlines()
    print(*sorted({line[line.index("/") :] for line in lines if "/" in line}), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
