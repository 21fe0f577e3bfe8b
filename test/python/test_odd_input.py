"""Odd values, through each way into compiled code. Each works as in NumPy or is refused by name."""

import collections
import dataclasses
import enum
import re
import subprocess
import sys
import types
import typing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dpex
import dpex.numpy as xp
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, assert_same

HUGE = 2**64 + 2  # wrapped around, it would pass for 2


def six():
    return np.arange(1.0, 7)


@dpex.kernel
def doubling(item, x, out):
    out[item.get_id(0)] = 2 * x[item.get_id(0)]


def as_argument(x):
    return dpex.dpjit(lambda x: 2 * x)(x)


def captured(x):
    return dpex.dpjit(lambda: 2 * x)()


def as_attribute(x):
    return dpex.dpjit(lambda box: 2 * box.x)(types.SimpleNamespace(x=x))


def as_item(x):
    return dpex.dpjit(lambda box: 2 * box[0]["x"][0])(({"x": [x]},))


def in_kernel(x):
    dpex.call_kernel(doubling, dpex.Range(6), x, out := np.zeros(6))
    return out


DOORS = as_argument, captured, as_attribute, as_item, in_kernel


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    source = tmp_path_factory.mktemp("odd") / "odd.py"
    source.write_text("import dpex\n@dpex.dpjit('(float64[:],)')\ndef twice(x): return 2 * x\n")
    module = source.with_suffix(".so")
    dpexc = Path(dpex.__file__).parent / "bin" / "dpexc"
    subprocess.run([dpexc, source, "-o", module, "--target=host"], check=True, timeout=300)
    return dpex.load(module).twice


def filled(array):
    array[...] = six()
    return array


def read_only():
    array = six()
    array.flags.writeable = False
    return array


def mapped(folder, mode):
    six().tofile(folder / "six")
    return np.memmap(folder / "six", np.float64, mode)


USABLE = {
    "read-only": lambda _: read_only(),
    "zero stride": lambda _: np.broadcast_to(2.5, 6),
    "reversed": lambda _: six()[::-1],
    "row of Fortran's": lambda _: np.asfortranarray([six(), -six()])[1],
    "mapped r": lambda folder: mapped(folder, "r"),
    "mapped r+": lambda folder: mapped(folder, "r+"),
    "mapped c": lambda folder: mapped(folder, "c"),
}


@pytest.mark.parametrize("make", USABLE.values(), ids=USABLE)
def test_usable_arrays(make, loaded, tmp_path, only_on_host):
    x = make(tmp_path)
    for door in *DOORS, loaded:
        assert_same(door(x), 2 * x)
    assert_same(dpex.asnumpy(2 * dpex.asarray(x)), 2 * x)


def increment(x):
    x += 1


@pytest.mark.parametrize(("access", "added"), [("r+", 1), ("c", 0)])
def test_a_kernel_writes_a_mapped_file_as_numpy_would(access, added, tmp_path, on_cpus):
    x = mapped(tmp_path, access)
    with dpex.profile() as profile:
        dpex.dpjit(increment)(x)
    x.flush()
    assert profile.launches or not on_cpus.offload_always
    assert x.tolist() == (six() + 1).tolist()
    assert_same(np.fromfile(tmp_path / "six"), six() + added)


def test_what_may_not_be_written_is_not(tmp_path, only_on_host):
    for x in read_only(), mapped(tmp_path, "r"), np.broadcast_to(2.5, 6):
        with pytest.raises(ValueError, match="read-only"):
            dpex.dpjit(increment)(x)
    repeating = np.lib.stride_tricks.as_strided(six(), (6,), (0,))
    assert_refused("writes to an array whose elements overlap", increment, repeating)


class Unit(np.ndarray):
    def __array_ufunc__(self, *_, **__):
        return 42


SUBCLASS = "subclasses of numpy.ndarray are not supported"
# What compiled code says, and whether a device can hold a copy.
REFUSED = {
    "unaligned": (filled(np.zeros(49, "u1")[1:].view("f8")), "is not aligned", True),
    "byte-swapped": (six().astype(">f8"), "is byte-swapped", True),
    "packed": (filled(np.zeros(6, "u1,f8")["f1"]), "stride of 9 bytes", True),
    "odd stride": (filled(np.zeros(6, "c16,f8")["f0"]), "stride of 24 bytes", True),
    "matrix": (six()[None].view(np.matrix), f"is a matrix, and {SUBCLASS}", True),
    "own ufuncs": (six().view(Unit), f"is a Unit, and {SUBCLASS}", True),
    "plain recarray": (six().view(np.recarray), f"is a recarray, and {SUBCLASS}", True),
    "masked": (np.ma.masked_less(six(), 2), f"is a MaskedArray, and {SUBCLASS}", False),
    "object": (six().astype(object), "has the dtype object", False),
    "string": (six().astype("U3"), "has the dtype <U3", False),
    "new string": (six().astype("T"), "has the dtype StringDType()", False),
    "datetime": (np.arange(6).astype("M8[s]"), "has the dtype datetime64[s]", False),
    "timedelta": (np.arange(6).astype("m8[s]"), "has the dtype timedelta64[s]", False),
    "long double": (six().astype("g"), "has the dtype float128", False),
}


@pytest.mark.parametrize(("x", "message", "is_copied"), REFUSED.values(), ids=REFUSED)
def test_refused_arrays(x, message, is_copied, loaded, only_on_host):
    for door in *DOORS, lambda x: xp.ones(6) * x:
        with pytest.raises(dpex.CompileError, match=f"`.+` .*{re.escape(message)}"):
            door(x)
    with pytest.raises(TypeError, match="twice"):
        loaded(x)
    if is_copied:
        assert dpex.asarray(x).tolist() == x.tolist()
    else:
        with pytest.raises(TypeError, match=r"a device array (holds bool|has no mask)"):
            dpex.asarray(x)


def test_a_result_of_host_call_is_converted_or_refused(only_on_host):
    def fetch(result):
        return dpex.dpjit(lambda: dpex.host_call(lambda: result, out="float64[:]"))()

    for name in "unaligned", "byte-swapped", "packed":
        assert_same(fetch(REFUSED[name][0]), six())
    assert_same(fetch(pd.Series(six())), six())
    for name, words in ("masked", "a masked array"), ("timedelta", "an array of timedelta64"):
        with pytest.raises(TypeError, match=f"returned {words}"):
            fetch(REFUSED[name][0])


def test_pandas_objects_are_refused_where_they_are_used(loaded, only_on_host):
    series, frame = pd.Series(six(), index=range(6, 0, -1)), pd.DataFrame({"a": six()})
    for door in DOORS[:-1]:
        with pytest.raises(dpex.CompileError, match="is a Series, and the objects of pandas are"):
            door(series)
    with pytest.raises(dpex.UnsupportedKernelArgumentError, match="cannot take a Series"):
        in_kernel(series)
    with pytest.raises(TypeError, match="twice"):
        loaded(series)
    assert "to_numpy()" in assert_refused("`d` is a DataFrame", lambda d: d["a"], frame)
    assert_refused("`d` is a DataFrame", lambda d: d.values, frame)
    assert_refused("a Series cannot be used as an array", lambda s: np.sum(s), series)
    assert dpex.dpjit(lambda d: dpex.host_call(len, d, out=int))(frame) == 6
    assert dpex.asarray(series).tolist() == six().tolist()


class Level(enum.IntEnum):
    LOW = 2


class Access(enum.IntFlag):
    READ = 2


class Count(int):
    pass


class Setting(float):
    pass


class Single(np.float32):
    pass


@pytest.mark.parametrize("x", [Level.LOW, Access.READ, Count(2), Setting(2), Single(2)], ids=repr)
def test_a_plain_subclass_of_a_number_works(x, only_on_host):
    def mixed(x, a):
        return x + x, x * len(a), x * a[0], x == a[1], a[0] * x, a.astype(np.float32) * x

    assert_matches_numpy(mixed, x, six())


@pytest.mark.parametrize(
    ("base", "method"),
    [
        (int, "__mul__"),
        (float, "__rmul__"),
        (float, "__array_ufunc__"),
        (complex, "__bool__"),
        (np.float64, "__mul__"),
        (tuple, "__getitem__"),
        (tuple, "__add__"),
    ],
)
def test_a_subclass_with_its_own_ways_is_refused(base, method, only_on_host):
    parent = type("Parent", (base,), {method: lambda *_: 42})
    x = type("Odd", (parent,), {})((1.0,) * 6 if base is tuple else 2)
    for door in DOORS:
        with pytest.raises(dpex.CompileError, match=f"is a `Odd`, .* with its own `{method}`"):
            door(x)


class Vector(typing.NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, scale):
        return Vector(scale * self.x, scale * self.y)

    def __neg__(self):
        return Vector(-self.x, -self.y)

    def __eq__(self, other):
        return self.x == other.x

    __hash__ = None


def test_a_named_tuples_own_operators_are_inlined(only_on_host):
    def moved(v, w):
        v += w
        return tuple(-(v + 2.5 * w)), w == Vector(w.x, 0.0), w * 2

    assert_matches_numpy(moved, Vector(1.0, 2.0), Vector(3.0, 4.0))
    assert_refused("Put the named tuple on the left", lambda a, v: a[0] * v, six(), Vector(1, 2))


def test_a_tuple_that_only_has_fields_does_not_shift_the_arguments(only_on_host):
    # SciPy's results are made so.
    bunch = type("Bunch", (tuple,), {"_fields": ("p", "q")})((1, 2))
    assert dpex.dpjit(lambda t, y: (t[1], y, sys.float_info.max))(bunch, 3) == (
        2,
        3,
        sys.float_info.max,
    )


def test_ragged_and_other_sequences(only_on_host):
    ragged = [[1.0, 2.0], [3.0]]
    assert_matches_numpy(lambda x: (x[1][0], len(x[0])), ragged)
    assert_raises_like_numpy(ValueError, "inhomogeneous", lambda x: np.array(x), ragged)
    with pytest.raises(ValueError, match="inhomogeneous"):
        xp.ones(2) + ragged
    assert_refused("indexing a memoryview is not supported", lambda x: x[1], memoryview(six()))
    assert_refused("indexing a deque is not supported", lambda x: x[0], collections.deque([1]))


@dataclasses.dataclass
class Link:
    next: object


def test_containers_that_hold_themselves(only_on_host):
    items, mapping, link, x = [], {}, Link(None), xp.ones(2)
    items.append(items)
    mapping[0], link.next = mapping, link
    for value in items, mapping, link:
        with pytest.raises(dpex.CompileError, match="argument is nested more than 32 deep"):
            dpex.call_kernel(doubling, dpex.Range(1), value, six())
    assert_refused("a container that holds itself", lambda d: len(d), mapping)
    assert dpex.dpjit(lambda link: link.next.next is link)(link)
    for use in x.__add__, x.__getitem__, xp.asarray, xp.sum, lambda y: xp.stack([x, y]):
        with pytest.raises(ValueError, match="nest more than 64 deep"):
            use(items)


def test_huge_ints_that_work(only_on_host):
    def uses(a):
        n = len(a)
        sliced = a[:HUGE], a[-HUGE::HUGE], a[HUGE:]
        extremes = min(n, HUGE), max(n, HUGE), min(-HUGE, n), max(-HUGE, n)
        return sliced, extremes, a * HUGE, a < HUGE, np.full(2, 2**63), np.sum(2**63)

    assert_matches_numpy(uses, six())


TOO_LARGE = "does not fit in an int, which has 64 bits"


@pytest.mark.parametrize(
    "function",
    [
        lambda a: list(enumerate(a, HUGE)),
        lambda a: len(range(HUGE)),
        lambda a: np.roll(a, HUGE),
        lambda a: np.eye(len(a), k=HUGE),
        lambda a: np.triu(np.outer(a, a), HUGE),
        lambda a: np.insert(a, HUGE, 0),
        lambda a: np.pad(a, HUGE),
        lambda a: np.linspace(0, 1, HUGE),
        lambda a: np.lib.stride_tricks.sliding_window_view(a, HUGE),
        lambda a: np.pad(a.astype(int), 1, constant_values=HUGE),
    ],
)
def test_huge_ints_never_wrap_around(function, only_on_host):
    assert_refused(TOO_LARGE, function, six())


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (IndexError, "out of bounds", lambda a, n: a[HUGE]),
        (ValueError, "Maximum allowed dimension", lambda a, n: np.zeros(HUGE)),
        (ValueError, "Maximum allowed dimension", lambda a, n: a.reshape(HUGE, -1)),
        (OverflowError, "out of bounds for int64", lambda a, n: a.astype(int) + HUGE),
        # These products wrap around to the array's size, or to 0.
        (ValueError, "cannot reshape", lambda a, n: a[:4].reshape(4, 2**62 + 1)),
        (ValueError, "cannot reshape", lambda a, n: a[:4].reshape(4, n + 1)),
        (ValueError, "cannot reshape", lambda a, n: a[:4].reshape(n + 1, 4, -1)),
        (ValueError, "too large", lambda a, n: np.broadcast_to(a[:4], (n, 4)).size),
    ],
)
def test_huge_ints_raise_as_in_numpy(exception, message, function, only_on_host):
    assert_raises_like_numpy(exception, message, function, six(), 2**62)


def test_a_huge_int_is_no_argument_and_no_range(loaded, only_on_host):
    for door in as_argument, in_kernel:
        with pytest.raises(OverflowError, match="`x` does not fit in a signed 64-bit integer"):
            door(HUGE)
    assert captured(HUGE) == as_attribute(HUGE) == as_item(HUGE) == 2 * HUGE
    assert_refused("dtype object is not supported", lambda a: np.polyval(a, HUGE), six())

    def launch(n, a):
        dpex.call_kernel(doubling, dpex.Range(n, n), a, a)

    assert_raises_like_numpy(ValueError, "fewer than 2**63 items", launch, 2**32, six())


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (TypeError, "cannot be interpreted as an integer", lambda x: np.array(x, ndmin=1.5)),
        (TypeError, "cannot be interpreted as an integer", lambda x: np.array(x, ndmin=None)),
        (TypeError, "unhashable", lambda x: np.percentile(x, 50, method=[1])),
        (TypeError, "mode must be", lambda x: np.convolve(x, x, mode=[1])),
        (TypeError, "casting must be", lambda x: np.einsum("i,i", x, x, casting=[1])),
        (TypeError, "attribute name must be string", lambda x: getattr(x, 3)),
        (TypeError, "attribute name must be string", lambda x: hasattr(x, None)),
    ],
)
def test_an_option_of_the_wrong_type_raises_as_in_numpy(exception, message, function, only_on_host):
    assert_raises_like_numpy(exception, message, function, six())


def test_a_list_is_no_mode_of_padding(only_on_host):
    assert_refused("this mode of `numpy.pad`", lambda x: np.pad(x, 1, mode=["a"]), six())
