"""Methods, objects and containers from the caller, and the changes that reach it."""

import copy
import dataclasses
import functools
import types
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

import dpex
from dpex import dpjit, prange
from support import SIZE, assert_matches_numpy, assert_refused, assert_same, counted, sample

SETTINGS = None

on_host = pytest.mark.usefixtures("only_on_host")


def outline(value, seen):
    """Give plain data for any value, in which an object that is met again is its number."""
    if isinstance(value, tuple):
        return type(value), [outline(item, seen) for item in value]
    has_attributes = hasattr(value, "__dict__") or hasattr(value, "__slots__")
    if not isinstance(value, list | dict | np.ndarray) and (callable(value) or not has_attributes):
        return value
    if id(value) in seen:
        return f"object {seen[id(value)]}"
    seen[id(value)] = len(seen)
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, list):
        return [outline(item, seen) for item in value]
    named = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    named = {name: getattr(value, name) for name in value.__slots__} if named is None else named
    return type(value), {key: outline(named[key], seen) for key in sorted(named)}


def assert_behaves(function, *arguments, calls=1):
    """Check results, and all that the arguments lead to, with which of those are one object."""
    function = function if hasattr(function, "py_func") else dpjit(function)
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    for _ in range(calls):
        got, want = function(*ours), function.py_func(*theirs)
        assert_same(outline((ours, got), {}), outline((theirs, want), {}))


class Body:
    DRAG = 0.5

    def __init__(self, size=4, dt=0.25):
        self.x, self.v, self.t, self.dt = sample(size), sample(size, seed=1), 0.0, dt
        self.steps, self.history, self.notes = 0, [], np.array(["unread"])

    @property
    def energy(self):
        return self.half(self.v @ self.v)

    @staticmethod
    def half(x):
        return x / 2

    @classmethod
    def drag(cls):
        return cls.DRAG

    def step(self):
        self.v -= self.drag() * self.x * self.dt
        self.x = self.x + self.v * self.dt
        self.t += self.dt
        self.steps += 1
        if self.steps % 2 == 0:
            self.history.append(self.energy)

    def run(self, count):
        for _ in range(count):
            self.step()
            self.last = self.v * 2
        return self


@dataclasses.dataclass(frozen=True)
class State:
    x: np.ndarray
    t: float = 0.0


@dataclasses.dataclass(slots=True)
class Tally:
    total: float = 0.0
    count: int = 0

    def __rmul__(self, factor):
        return Tally(factor * self.total, self.count)


class Bounds(NamedTuple):
    low: float
    high: float

    def width(self):
        return self.high - self.low


def test_a_method_changes_its_object(mode):
    def fetched(body):
        arrays = [dpex.asnumpy(x) for x in (body.x, body.v, body.last)]
        return arrays, body.t, body.steps, body.history

    ours, theirs = Body(SIZE), Body(SIZE)
    if mode.gpu_schedule:
        ours.x, ours.v = dpex.asarray(ours.x), dpex.asarray(ours.v)
    velocities, run = ours.v, dpjit(Body.run)
    with dpex.profile() as profile:
        assert run(ours, 5) is ours
    assert_same(fetched(ours), fetched(theirs.run(5)))
    assert ours.v is velocities
    assert profile.launches or not mode.offload_always


@on_host
def test_new_instances_and_growing_lists_do_not_compile_again():
    step, run = counted(Body.step), counted(Body.run)
    for size, dt in (4, 0.1), (9, 0.2), (5, 0.3):
        assert_behaves(step, Body(size, dt), calls=5)
        assert_behaves(run, Body(size, dt), size - 4, calls=2)
    assert (step.compilations, run.compilations) == (1, 1)


@on_host
def test_each_kind_of_method_is_decorated():
    class Model:
        @dpjit
        def __init__(self, gain):
            self.__gain = gain

        @dpjit
        def __call__(self, a):
            return self.shifted(a) * self.gain

        @dpjit
        @property
        def gain(self):
            return self.__gain

        @gain.setter
        @dpjit
        def gain(self, value):
            self.__gain = abs(value)

        @staticmethod
        @dpjit
        def shifted(a):
            return a + 1

        @dpjit
        @classmethod
        def doubling(cls):
            model = cls(0)
            model.gain -= 2
            return model

    model = Model.doubling()
    assert (type(model), vars(model), model.gain) == (Model, {"_Model__gain": 2}, 2)
    assert (model(3), Model(5)(1), Model.shifted(1), dpjit(model.__call__)(0)) == (8, 10, 2, 2)
    apply = counted(lambda f, g: f(1) + g(2))
    assert [apply(Model(k), Model(k).__call__) for k in (1, 2)] == [5, 10]
    assert apply.compilations == 1


@on_host
def test_objects_are_made_and_carried_through_loops():
    def advance(state, tally, steps):
        for _ in range(steps):
            state = dataclasses.replace(state, x=state.x * 2, t=state.t + 1)
            tally.total += state.t
            tally.count += 1
        box = types.SimpleNamespace(state=state, spare=copy.copy(tally), log=[Tally(count=2)])
        box.itself, box.again = box, box.log
        scaled = state.x[0] * tally
        bounds = Bounds(0.0, state.t)._replace(low=0.5)
        return box, bounds.width(), bounds._asdict(), box.spare == tally, box.spare is tally, scaled

    compiled = counted(advance)
    for steps in 0, 3:
        assert_behaves(compiled, State(sample(3)), Tally(), steps)
    assert compiled.compilations == 1


@dataclasses.dataclass
class Grid:
    AXES: ClassVar[int] = 1
    size: int
    length: dataclasses.InitVar[float] = 2.0
    marks: list = dataclasses.field(default_factory=list, kw_only=True)
    step: float = dataclasses.field(init=False)

    def __post_init__(self, length):
        self.step = length / self.size

    @functools.cached_property
    def points(self):
        return np.arange(self.size) * self.step


class ShiftedGrid(Grid):
    def __init__(self, size, shift):
        super().__init__(size, 4.0)
        self.shift = shift

    def __getattr__(self, name):
        return len(name)

    def __len__(self):
        return self.size

    def __getitem__(self, k):
        return self.points[k] + self.shift

    def __rmul__(self, factor):
        return ShiftedGrid(self.size, factor * self.shift)

    def __iadd__(self, distance):
        self.shift += distance
        return self


@on_host
def test_the_rules_of_classes():
    def use(given, a):
        made = float(a[0]) * ShiftedGrid(len(a), 0.5)
        made += 1
        made.marks.append(given.points is given.points)
        known = hasattr(given, "step"), hasattr(given, "shift"), getattr(given, "shift", None)
        setattr(given, "found", (made[1], len(made), bool(made), made.other, made.AXES))
        return made, known, isinstance(made, Grid), type(given)(3)

    assert_behaves(use, Grid(4), sample(3), calls=2)


@on_host
def test_two_names_for_one_object():
    def bump(a, b, x):
        a.t += 1
        a.v += 1
        b.history.append(b.t)
        a.history.append(x[0] * 0 + 7)
        a.x, b.v = b.v, a.x
        return b.t, x.sum(), a is b, x is a.x

    compiled, first, second = counted(bump), Body(), Body()
    sharing = copy.copy(first)
    for a, b in (first, second), (first, first), (first, sharing), (second, first):
        assert_behaves(compiled, a, b, a.v)
    assert_behaves(compiled, first, second, sample(4))
    assert compiled.compilations == 4


@on_host
def test_the_condition_of_a_loop_changes_an_object():
    def count_on(tally):
        tally.count += 1
        return tally.count < 5

    def drain(tally):
        while count_on(tally):
            tally.total += tally.count

    assert_behaves(drain, Tally(), calls=2)


@on_host
def test_a_chosen_object_keeps_its_identity():
    def choose(owner, left, right):
        owner.best = left if left.total > right.total else right
        return owner.best.count

    for totals in (1.0, 2.0), (2.0, 1.0):
        assert_behaves(choose, Body(), *(Tally(total, k) for k, total in enumerate(totals)))


@on_host
def test_dicts_and_lists_are_changed_in_place():
    def update(state, layers, steps):
        for k in range(steps):
            state["x"] = state["x"] + state["inner"]["gain"]
            state["t"] += 1
            if k == 1:
                state["inner"]["seen"] = k
            layers[0], layers[1] = layers[1] * 2, layers[0]
        state["name"] = "done"
        state["order"].sort()
        del state["spare"]
        return state, "seen" in state["inner"], state["inner"].get("seen", -1)

    compiled = counted(update)
    for steps in 1, 3:
        state = {"x": sample(3), "t": 0, "inner": {"gain": 2.0}, "order": [3, 1], "spare": 0}
        assert_behaves(compiled, state, [sample(2), sample(5)], steps)
    assert compiled.compilations == 1


@on_host
def test_what_is_appended_reaches_the_caller():
    def record(log, a, steps):
        for k in range(steps):
            a = a / 2
            log["rows"].append({"step": k, "norm": a.max()})
            log["states"] += [State(a, k / 2)]
        log["notes"].extend(["text", None])
        return len(log["rows"]), bool(log["states"])

    compiled = counted(record)
    assert_behaves(compiled, {"rows": [], "states": [], "notes": []}, sample(3), 2, calls=3)
    assert compiled.compilations == 1


@on_host
def test_a_growing_list_is_read():
    def smooth(history, a):
        for x in a:
            history.append(x + history[-1] if history else x)
        return np.array(history), np.mean(history[-2:]), history

    compiled = counted(smooth)
    assert_behaves(compiled, [], sample(3), calls=4)
    assert compiled.compilations == 2
    assert_behaves(compiled, [0.5], sample(2), calls=2)


@on_host
def test_a_growing_list_of_tuples_is_read():
    def record(rows, a):
        for x in a:
            rows.append((len(rows), x + rows[-1][1] if rows else x))
        return np.array(rows), rows[0]

    compiled = counted(record)
    assert_behaves(compiled, [], sample(3), calls=4)
    assert compiled.compilations == 2
    assert_refused("leave reading it to the caller", compiled, [(0, 1.0), (1, 2.0, 3.0)], sample(3))


@on_host
def test_super_sees_a_method_that_a_class_between_gains():
    class Middle(Body):
        pass

    class Last(Middle):
        def half(self, x):
            return super().half(x) + 1

    compiled = dpjit(lambda body: body.half(3.0))
    assert compiled(Last()) == 2.5
    Middle.half = lambda self, x: -x
    assert compiled(Last()) == -2.0


@on_host
def test_what_python_would_convert_is_refused():
    class Two:
        def __index__(self):
            return 2

        def __round__(self):
            return 2

    for use in (
        lambda two, a: float(two),
        lambda two, a: round(two),
        lambda two, a: a[two],
        lambda two, a: a[:two],
        lambda two, a: [1] * two,
    ):
        assert_refused("converting a Two by its", use, Two(), sample(3))
    assert_refused("this operator is not supported", lambda two, a: two == a, Two(), sample(3))


@on_host
def test_attributes_are_compiled_in_where_they_must_be():
    def reduce(self, a):
        self.t += 0.5
        if self.verbose:
            open("log")  # noqa: PTH123
        return a.sum(self.axis) * self.gain, 2**-self.level

    compiled = counted(reduce)
    for gain in 1.0, 2.0, 3.0:
        options = types.SimpleNamespace(t=0.0, verbose=False, axis=1, gain=gain, level=3)
        assert_behaves(compiled, options, sample((2, 3)), calls=2)
    assert compiled.compilations == 1


@on_host
@pytest.mark.parametrize(
    ("make", "read"),
    [
        (float, lambda: SETTINGS),
        (np.float32, lambda: SETTINGS),
        (int, lambda: np.ones(SETTINGS).sum()),
        (int, lambda: SETTINGS + 2**SETTINGS % 1),
        (lambda k: (k, "text"), lambda: SETTINGS[0]),
        (lambda k: {"gain": [k]}, lambda: SETTINGS["gain"][0]),
        (lambda k: Tally(count=k), lambda: SETTINGS.count),
    ],
)
def test_a_sweep_over_a_global_compiles_twice(make, read, monkeypatch):
    compiled = counted(read)
    for k in range(100):
        monkeypatch.setitem(globals(), "SETTINGS", make(k))
        assert compiled() == k
    assert compiled.compilations == 2


@on_host
def test_a_captured_object_is_changed_and_a_changed_class_is_seen(monkeypatch):
    body, twin = Body(), Body()
    step = counted(lambda: body.step())
    for drag in 0.5, 0.5, 0.5, 2.0:
        assert step.compilations <= 1
        monkeypatch.setattr(Body, "DRAG", drag)
        step(), twin.step()
    monkeypatch.setattr(Body, "half", staticmethod(lambda x: -x))
    body.drag = twin.drag = lambda: 3.0
    for _ in range(2):
        step(), twin.step()
    assert_same(outline(body, {}), outline(twin, {}))


@on_host
def test_errors_are_pythons_and_leave_attributes_alone():
    def fail(body, state, tally, how):
        body.t = 9.0
        if how == 0:
            state.t = 1.0
        elif how == 1:
            tally.other = 1
        elif how == 2:
            body.energy = 0
        return body.absent

    messages = "assign to field 't'", "no attribute 'other'", "no setter", "no attribute 'absent'"
    compiled, body = dpjit(fail), Body()
    for how, message in enumerate(messages):
        with pytest.raises(AttributeError, match=message):
            compiled(body, State(sample(2)), Tally(), how)
    assert body.t == 0


def sums_in_parallel(body):
    for i in prange(len(body.x)):
        body.t += body.x[i]


def appends_in_parallel(body):
    for i in prange(len(body.x)):
        body.history.append(i)


def changes_one_of_two(body):
    chosen = body if body.x[0] > 0 else copy.copy(body)
    chosen.t = 1.0


def changes_its_class(body):
    Body.DRAG = 1.0


def shows_itself_to_python(body):
    body.t += 1
    dpex.host_call(print, body)


@on_host
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (sums_in_parallel, "`body.t` is changed inside a prange loop"),
        (appends_in_parallel, "a list is changed inside a prange loop"),
        (changes_one_of_two, "is one of several where paths meet"),
        (changes_its_class, "assigning to an attribute of a type is not supported"),
        (shows_itself_to_python, "reach it only when the compiled function returns"),
    ],
)
def test_what_cannot_be_right_is_refused(function, message):
    body = Body()
    del body.notes
    assert_refused(message, function, body)


@on_host
def test_an_unsupported_attribute_is_named():
    assert_refused("`body.notes` has the dtype <U6", lambda body: body.notes, Body())


def test_objects_are_private_to_an_iteration(mode):
    def totals(a):
        out = np.empty(len(a))
        for i in prange(len(a)):
            tally = Tally()
            for x in a[i]:
                tally.total += x
            out[i] = tally.total
        return out

    assert_matches_numpy(totals, sample((SIZE, 3)))


def test_a_list_on_a_gpu_is_read_and_grows(on_gpu):
    @dpjit
    def accumulate(state, history):
        for x in state.x:
            history.append(history[-1] + x)

    history = [np.float64(1)]
    for _ in range(2):
        accumulate(State(dpex.asarray(np.arange(1.0, 3))), history)
    assert_same(history, list(np.array([1.0, 2, 4, 5, 7])))


def test_arrays_in_objects_say_where_the_call_runs():
    total = dpjit(lambda state, others: state.x + others[0])
    for device in dpex.devices():
        x = dpex.asarray(np.ones(3), device=device)
        result = total(State(x), [x])
        assert (result.device, dpex.asnumpy(result).tolist()) == (device, [2, 2, 2])
    assert_same(total(State(np.ones(3)), [1]), np.full(3, 2.0))
    here, there = (dpex.asarray(np.ones(3), device=name) for name in ("host", "opencl"))
    with pytest.raises(dpex.PlacementError, match=r"`state.x` is on host, but the call runs on"):
        total(State(here), [there])
