"""Operators, indexing, views and NumPy's protocols on device arrays, outside compiled code."""

import copy
import operator
import traceback

import numpy as np
import pytest

import dpex
import dpex.numpy as xp
from dpex import _building
from dpex._frontend import table
from dpex.testing import assert_no_transfers

pytestmark = pytest.mark.usefixtures("on_host")

CUBE = np.arange(24.0).reshape(2, 3, 4)
LINE = np.array([3, -1, 4, 1, 5])


def assert_equal(got, want):
    assert type(got) is dpex.ndarray
    assert got.device is dpex.device()
    np.testing.assert_array_equal(dpex.asnumpy(got), np.asarray(want), strict=True)


@pytest.fixture
def traces(monkeypatch):
    """List the name of each function that is traced from here on."""
    names, trace = [], _building.trace

    def recording(function, *args):
        names.append(function.__name__)
        return trace(function, *args)

    monkeypatch.setattr(_building, "trace", recording)
    return names


@pytest.mark.parametrize(
    "name", "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor eq ne lt ge".split()
)
def test_binary_operators_work_from_either_side(name):
    function, a = getattr(operator, name), np.array([3, 1, 4], np.int16)
    x = dpex.asarray(a)
    with assert_no_transfers():
        results = function(x, 3), function(3, x)
    for got, want in zip(results, (function(a, 3), function(3, a)), strict=True):
        assert_equal(got, want)


def test_other_operators_and_operands():
    x = dpex.asarray(LINE)
    with assert_no_transfers():
        got = -x, +x, ~x, abs(x), x @ x, *divmod(x, 2), np.float32(2) * x, x * [1, 2, 3, 4, 5]
    a = LINE
    want = -a, +a, ~a, abs(a), a @ a, *divmod(a, 2), np.float32(2) * a, a * [1, 2, 3, 4, 5]
    for pair in zip(got, want, strict=True):
        assert_equal(*pair)
    assert_equal(dpex.asarray(np.uint64([1])) + 2**63, np.uint64([2**63 + 1]))
    assert_equal(dpex.asarray([-np.inf, 4]) ** 0.5, [np.nan, 2])
    assert 4 in x
    assert 2 not in x
    with pytest.raises(TypeError, match="unsupported operand"):
        x + object()
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_in_place_operators_write_to_the_array():
    x = same = dpex.asarray(LINE)
    x *= 2
    x[1:] += x[:-1]
    assert x is same
    assert_equal(x, [6, 4, 6, 10, 12])
    with pytest.raises(TypeError, match="Cannot cast"):
        x += 0.5
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, (2, 5))[0] += 1


def test_elements_and_reductions_behave_as_scalars():
    x = dpex.asarray(LINE)
    with assert_no_transfers():
        x[0], x[1] = x[1], x[0]
        first, total = x[0], x.sum()
        history = [first, total]
        first += 10
        total += 0.5
        x[2] += 1
    assert_equal(x, [-1, 3, 5, 1, 5])
    assert [y.item() for y in (*history, first, total)] == [-1, 12, 9, 12.5]
    zero_d = alias = xp.asarray(history[0])
    zero_d += 1
    assert (alias.item(), history[0].item()) == (0, -1)


def _write_to_views_of_a_scalar(a):
    total = a.sum()
    for view in total.reshape(1), total[None], total[...], np.atleast_1d(total):
        view += 1
    kept = total.copy(), total.astype(int), total.real, total.T
    for scalar in kept:
        scalar += 1
    return total, *kept


def _write_to_a_row_by_a_scalar(a):
    row = a[a[:, 0, 0].argmax()]
    row += 1
    return (a,)


def _advance(time, a):
    time += 1
    return (a * time,)


@pytest.mark.parametrize("wrap", [lambda f: f, dpex.dpjit], ids=["eager", "dpjit"])
def test_a_scalar_is_never_changed_and_indexes_a_view(wrap):
    x, a = dpex.asarray(CUBE), CUBE.copy()
    time, zero_d = x.max(), xp.asarray(1.0)
    advance = wrap(_advance)
    got = *wrap(_write_to_a_row_by_a_scalar)(x), *advance(time, x), time
    want = *_write_to_a_row_by_a_scalar(a), *_advance(CUBE.max(), a), CUBE.max()
    for pair in zip(got, want, strict=True):
        assert_equal(*pair)
    advance(zero_d, x)
    assert_equal(zero_d, 2.0)


def test_a_scalar_has_no_views():
    got, want = _write_to_views_of_a_scalar(dpex.asarray(CUBE)), _write_to_views_of_a_scalar(CUBE)
    for pair in zip(got, want, strict=True):
        assert_equal(*pair)


def test_scalars_and_arrays_meet_pythons_objects():
    x = dpex.asarray(LINE)
    largest = x.max()
    assert [0] * largest == [0] * LINE.max()
    assert (xp.isscalar(largest), xp.isscalar(largest[...])) == (True, False)
    assert_equal(largest + [1, 2], [6, 7])
    assert_equal(range(5) - x, range(5) - LINE)
    assert_equal(x == None, [False] * 5)
    assert_equal(x != "3", [True] * 5)
    largest[largest > 0] = 0  # as the array API allows
    assert_equal(largest, 0)


def test_one_version_serves_all_numbers_sizes_and_basic_indices(traces):
    def work(n):
        x = xp.full((n, n + 1), n, np.int8)
        x[n // 2 :] = n
        x[: n - 1] = -n
        return (x * n + n / 7).sum(axis=0)

    work(4)
    assert traces
    traces.clear()
    for n in 5, 6, 9:
        work(n)
    assert not traces


VIEWS = {
    "slices": lambda m, a: a[1, ::-2, None, 1:],
    "ellipsis": lambda m, a: a[..., 2],
    "0-d": lambda m, a: a[1, 2, 3, ...],
    "transposes": lambda m, a: m.moveaxis(a.T, 0, 1).mT.swapaxes(0, 1),
    "reshape": lambda m, a: m.reshape(a[:, :, ::2], (6, 2)).reshape(3, -1),
    "ravel": lambda m, a: a.ravel(),
    "flips": lambda m, a: m.rot90(m.flip(a, 1)),
    "axes": lambda m, a: m.atleast_3d(m.expand_dims(a[0, :1], 0).squeeze()),
    "split": lambda m, a: m.split(a, [1, 3], axis=2)[1],
    "unstack": lambda m, a: m.unstack(a, axis=1)[2],
    "diagonal": lambda m, a: m.linalg.diagonal(a),
    "windows": lambda m, a: m.lib.stride_tricks.sliding_window_view(a, 2, axis=2),
    "complex": lambda m, a: a.view(m.complex128).imag,
    "iteration": lambda m, a: list(a)[1],
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_shares_memory_and_compiles_nothing(name, traces):
    x, want = dpex.asarray(CUBE), VIEWS[name](np, CUBE)
    with assert_no_transfers():
        view = VIEWS[name](xp, x)
    assert_equal(view, want)
    assert (view.strides, view.flags.writeable) == (want.strides, want.flags.writeable)
    assert view.base is x
    assert np.shares_memory(view, x)
    assert not traces


def test_a_reshape_copies_only_where_it_must():
    x = dpex.asarray(CUBE).T
    assert_equal(x.reshape(4, 6), CUBE.T.reshape(4, 6))
    assert x.reshape(4, 6, order="F").base is x.base
    with pytest.raises(ValueError, match="copy"):
        x.reshape(4, 6, copy=False)
    with pytest.raises(ValueError, match="cannot reshape array of size 24"):
        x.reshape(5, 5)


def test_an_error_of_a_view_holds_no_frame_that_could_show_device_memory():
    with pytest.raises(np.exceptions.AxisError) as caught:
        xp.moveaxis(dpex.asarray(CUBE), 5, 0)
    for frame, _ in traceback.walk_tb(caught.tb):
        assert not any(isinstance(value, np.ndarray) for value in frame.f_locals.values())


def test_arrays_index_and_are_checked():
    x, a = dpex.asarray(CUBE), CUBE.copy()
    rows = dpex.asarray([2, 0])
    with assert_no_transfers():
        picked = x[1, rows, 1:], x[:, [0, 2], -1], x[rows[1, ...]]
        x[x > 20] = -1
        x[0, rows] = x[1, :2]
    for got, want in zip(picked, (a[1, [2, 0], 1:], a[:, [0, 2], -1], a[0]), strict=True):
        assert_equal(got, want)
    a[a > 20] = -1
    a[0, [2, 0]] = a[1, :2]
    assert_equal(x, a)
    assert_equal(x[np.array([True, False])], a[:1])
    assert_equal(x.flat[5:9], a.flat[5:9])
    for index in 2, (0, 0, 0, 0), rows:
        with pytest.raises(IndexError):
            x[index]


def test_long_lists_compile_no_more_than_short_ones(traces):
    x = xp.zeros(200, np.uint8)
    x[:] = list(range(200))
    assert_equal(x[list(range(0, 200, 2))], np.arange(0, 200, 2, np.uint8))
    with pytest.raises(OverflowError):
        x[:] = [256] * 200
    items = list(x)
    traces.clear()
    with assert_no_transfers():
        stacked, listed = xp.stack(items), xp.asarray(items)
    assert len(traces) <= 8
    assert_equal(stacked, dpex.asnumpy(x))
    assert_equal(listed, dpex.asnumpy(x))


def test_lists_of_many_arrays_may_be_nested_mixed_or_ragged(traces):
    def work(m, x):
        rows, totals = [list(x)] * 60, [0.5, *[x.sum()] * 300]
        ragged = m.concatenate([x, x[1:].astype(np.int8), x[:2] > 0] * 100)
        return m.asarray(rows, np.int16), m.mean(totals), m.max([x, -x] * 150, axis=0), ragged

    x = dpex.asarray(LINE)
    with assert_no_transfers():
        got = work(xp, x)
    assert len(traces) < 50
    for pair in zip(got, work(np, LINE), strict=True):
        assert_equal(*pair)
    assert_equal(xp.concatenate([[1] * 40, [2]]), [1] * 40 + [2])
    assert_equal(xp.block([[x] * 17] * 2), np.block([[LINE] * 17] * 2))
    with pytest.raises(ValueError, match="same shape"):
        xp.array([x, x[1:]] * 20)


def test_numpys_functions_stay_on_the_device():
    x, out = dpex.asarray(LINE), xp.zeros(5, int)
    with assert_no_transfers():
        assert np.add(x, 1, out=out, where=x > 1) is out
        np.add.at(out, [0, 0], 10)
        got = np.maximum.reduce(x), np.concatenate([x, out]), np.ones(2, like=x)
        norm = np.linalg.norm(x, np.inf)
        assert (np.shape(x), np.result_type(x, 1.0)) == ((5,), np.float64)
    for pair in zip(got, (5, [*LINE, 24, 0, 5, 0, 6], [1.0, 1.0]), strict=True):
        assert_equal(*pair)
    assert_equal(norm, 5.0)


def test_another_librarys_arrays_get_their_turn():
    class Other:
        def __array_ufunc__(self, *_, **__):
            return "ufunc"

        def __array_function__(self, *_):
            return "function"

        def __radd__(self, _):
            return "operator"

    x = dpex.asarray(LINE)
    got = np.add(x, Other()), np.concatenate([x, Other()]), x + Other()
    assert got == ("ufunc", "function", "operator")


@pytest.mark.parametrize("module", [np, xp], ids=["numpy", "dpex.numpy"])
def test_what_does_not_compile_is_refused_by_name(module):
    x = dpex.asarray(LINE)
    with assert_no_transfers():
        with pytest.raises(dpex.CompileError, match=r"`numpy\.roots` is not supported") as caught:
            module.roots(x)
        with pytest.raises(dpex.CompileError, match=r"`order` argument of `numpy\.add`"):
            module.add(x, x, order="F")
    assert ".py" not in str(caught.value)


def test_numpy_arrays_are_never_moved_unasked():
    x = dpex.asarray(LINE)
    for mixed in (lambda: x + LINE, lambda: LINE * x, lambda: xp.stack([x, LINE])):
        with pytest.raises(dpex.PlacementError, match="is a NumPy array"):
            mixed()
    with pytest.raises(dpex.PlacementError, match="is a NumPy array"):
        x[:] = LINE
    with dpex.profile() as profile:
        assert np.allclose(x, LINE)
    assert len(profile.transfers) == 1


def test_every_method_of_the_table_is_there():
    table.load()
    assert not {*table.methods, *table.attributes} - set(dir(dpex.ndarray))


def test_copies_and_conversions():
    x = dpex.asarray(CUBE)
    for other in x.copy(), copy.copy(x), copy.deepcopy(x), x.astype(float):
        assert not np.shares_memory(other, x)
        assert_equal(other, CUBE)
    assert x.astype(float, copy=False) is x
    assert (x.tolist(), x.tobytes()) == (CUBE.tolist(), CUBE.tobytes())
    with dpex.profile() as profile:
        assert (x.item(-2), x.item(1, 0, 2), round(x[0, 0, 3])) == (22, 14, 3)
    assert [transfer.nbytes for transfer in profile.transfers] == [8, 8, 8]


def test_text_copies_only_what_it_shows():
    a = np.arange(10_000).reshape(2, 50, 100)
    x = dpex.asarray(a)
    with dpex.profile() as profile:
        assert str(x) == str(a)
    assert sum(transfer.nbytes for transfer in profile.transfers) == 2 * 6 * 6 * 8
    assert repr(x).endswith(f"shape=(2, 50, 100), dtype=int64, device={x.device.spec!r})")
    assert f"{x[1, 0, 0]:>6,} {dpex.asarray(0.5)}" == " 5,000 0.5"
