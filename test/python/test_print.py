import contextlib
import io
from typing import NamedTuple

import numpy as np
import pytest

import dpex
from support import SIZE, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


class Point(NamedTuple):
    x: int
    y: float


def output_of(function, *arguments):
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        function(*copies)
    return stream.getvalue()


def assert_prints_like_python(function, *arguments):
    assert output_of(dpex.dpjit(function), *arguments) == output_of(function, *arguments)


def test_numbers_and_constants():
    def show(n, x, z, a):
        print()
        print('naïve "{text}"\0', None, 10**30, np.nan, 2j, np.uint64(2**64 - 1), a.dtype)
        print(n, x, z, n > 0, a[0], a[0] > 0, np.int8(n), np.complex64(z), sep=" | ", end="!\n")
        print((n,), [x, a[1], "s"], {"k": a.shape}, Point(n, a[0]), flush=True)

    assert_prints_like_python(show, -3, 0.1, 1 - 2j, sample(2, np.float32))


def test_formatting():
    def show(n, x, a):
        label = f"step {n:03d}"
        print(f"{label:>12}: {x:.3e} {a[0]!r} {x=} {x:{n}.{n - 4}f} {a.shape} {{}}")
        print("%d: %.2f" % (n, x), "%s" % a, "{} {v:5.1f}".format(n, v=a[1]))  # noqa: UP031, UP032
        print("x is " + str(x) + repr(a[0]), format(x, "g"))

    assert_prints_like_python(show, 7, 1234.5678, sample(2))


def test_arrays_are_shown_as_they_were():
    def show(a):
        before = f"{a}"
        a += 1
        print(before, a.T[::-1], a > 1, a[:0], [a * 1j])
        a[:] = 0

    with np.printoptions(precision=3):
        assert_prints_like_python(show, sample((2, 3)))


def test_printing_keeps_its_place_among_kernels(mode):
    def show(a):
        for step in range(5):
            a += 1
            if step % 2 == 0:
                print(step, a.max(), a)

    assert_prints_like_python(show, np.arange(SIZE))


def test_nothing_is_printed_after_an_error(mode, capsys):
    @dpex.dpjit
    def show(a):
        print("before")
        for i in dpex.prange(len(a)):
            a[i] = a[i + len(a) * a[i]]
        print("after")

    with pytest.raises(IndexError):
        show(np.ones(SIZE, int))
    assert capsys.readouterr().out == "before\n"


def test_errors_of_python_reach_the_caller():
    assert_raises_like_numpy(ValueError, "Unknown format code 'd'", lambda x: print(f"{x:d}"), 0.5)
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        stream.close()
        assert_raises_like_numpy(ValueError, "closed file", lambda x: print(x), 1)


def test_refusals():
    def in_prange(n):
        for i in dpex.prange(n):
            print(i)

    assert_refused("`print` is not supported inside a parallel loop", in_prange, 3)
    assert_refused("printing a range is not supported", lambda n: print(f"{range(n)}"), 3)
    assert_refused("the `file` argument of `print`", lambda n: print(n, file=None), 3)
