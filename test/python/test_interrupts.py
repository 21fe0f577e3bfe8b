"""Ctrl-C in compiled code and in the compiler, and the process's other signals."""

import ctypes
import functools
import operator
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import dpex
from dpex import _compiler, _runtime, dpjit, prange
from scripts import run_script
from support import counted


@pytest.fixture(autouse=True)
def _usual_handler():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@contextmanager
def ctrl_c_when(is_time):
    """Another thread waits for the moment, and the block must then raise."""
    deadline = time.monotonic() + 120

    def press():
        while not is_time() and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(os.getpid(), signal.SIGINT)

    presser = threading.Thread(target=press)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012 (it may come before `start` returns)
        presser.start()
        yield
    presser.join()


# Each ends only where x is positive, and counts its steps in memory.
def halving(x, steps):
    for i in range(len(x)):
        position = x[i]
        while position != 1:
            position = position // 2
            steps[i] += 1


def halving_in_prange(x, steps):
    for i in prange(len(x)):
        while x[i] >> min(steps[i], 63) != 1:
            steps[i] += 1


def halving_in_a_nest(x, steps):
    for i in range(len(x)):
        position = x[i]
        while position != 1:
            for _ in range(x[0]):
                position = position // 2
            steps[i] += 1


@pytest.mark.parametrize("function", [halving, halving_in_prange, halving_in_a_nest])
def test_an_endless_while_in_a_parallel_loop(on_cpus, function):
    _runtime.override_settings(
        device=dpex.device(), offload_always=on_cpus.offload_always, gpu_schedule=False
    )
    compiled, x = dpjit(function), np.arange(1, 101)
    steps = np.zeros_like(x)
    with dpex.profile() as profile:
        compiled(x, steps)
    assert profile.launches if on_cpus.offload_always else profile.inlined or profile.launches

    # The others have to end, which shows that the loop runs: its own count may be in a register.
    x[-1], steps[:] = 0, 0
    with ctrl_c_when(steps.any):
        compiled(x, steps)
    x[-1], steps[:] = 100, 0
    compiled(x, steps)
    assert steps.tolist() == np.log2(x).astype(int).tolist()


def test_a_handler_that_does_not_raise_spares_the_kernel():
    @dpjit
    def count(limits, started):
        for i in prange(len(limits)):
            started[i] = 1
            position, steps = 0.3, 0
            while steps < limits[i] and position < 2:
                position, steps = 3.9 * position * (1 - position), steps + 1
            limits[i] = -steps

    _runtime.override_settings(
        device=dpex.device("opencl:cpu"), offload_always=True, gpu_schedule=False
    )
    seen, limits, started = [], np.array([1, 30_000_000]), np.zeros(2)

    def press():
        while not started.any():
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    try:
        count(np.array([1, 1]), np.zeros(2))
        signal.signal(signal.SIGINT, lambda *_: seen.append(True))
        presser = threading.Thread(target=press, daemon=True)
        presser.start()
        with dpex.profile() as profile:
            count(limits, started)
        presser.join()
    finally:
        _runtime.override_settings()
    assert profile.launches
    assert limits.tolist() == [-1, -30_000_000]
    assert seen == [True]


@pytest.mark.usefixtures("only_on_host")
def test_ctrl_c_wins_over_an_error_of_the_call():
    @dpjit
    def fail(a):
        return a[7]

    # No Python code runs between the two.
    send = functools.partial(ctypes.CDLL(None)["raise"], signal.SIGINT)
    steps = [send, functools.partial(fail, np.ones(3))]
    assert fail(np.ones(8)) == 1
    with pytest.raises(KeyboardInterrupt):
        list(map(operator.call, steps))


def test_ctrl_c_stops_a_compilation_and_its_translator(tmp_path, monkeypatch):
    translator, pid = tmp_path / "translator", tmp_path / "pid"
    translator.write_text(f"#!/bin/sh\necho $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 1000\n")
    translator.chmod(0o700)
    compiled, a = dpjit(lambda a: a * 3), dpex.asarray(np.ones(5), device="opencl:cpu")
    with monkeypatch.context() as patch:
        slow = functools.partial(_compiler.compile, translator=str(translator))
        patch.setattr(_compiler, "compile", slow)
        with ctrl_c_when(pid.exists):
            compiled(a)
    assert dpex.asnumpy(compiled(a)).tolist() == [3] * 5
    deadline = time.monotonic() + 60
    while Path("/proc", pid.read_text().strip()).exists():
        assert time.monotonic() < deadline, "the translator was left running"
        time.sleep(0.01)


@pytest.mark.usefixtures("only_on_host")
def test_ctrl_c_stops_a_wait_for_another_threads_compilation(monkeypatch):
    begun, may_end, real = threading.Event(), threading.Event(), _compiler.compile

    def compile_slowly(*args, **kwargs):
        begun.set()
        may_end.wait(120)
        return real(*args, **kwargs)

    monkeypatch.setattr(_compiler, "compile", compile_slowly)
    compiled = counted(lambda x: x + 1)
    other = threading.Thread(target=compiled, args=[1])
    other.start()
    assert begun.wait(120)
    soon = time.monotonic() + 0.1
    with ctrl_c_when(lambda: time.monotonic() > soon):
        compiled(2)
    assert other.is_alive()
    may_end.set()
    other.join()
    assert (compiled(2), compiled.compilations) == (3, 1)


def test_ctrl_c_in_the_first_import_of_the_tracer_and_in_a_trace(tmp_path):
    source = """
        import signal, sys, threading

        class Presser:
            def find_spec(self, name, *_):
                # Modules that are still being imported have been imported by others by now.
                if name == "dpex._frontend.statements" and not pressed:
                    pressed.append(name)
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        def press_in_trace(frame, *_):
            if frame.f_code.co_name == "_written_leaves":
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        pressed, total = [], dpex.dpjit(lambda a: a[::-1].sum())
        sys.meta_path.insert(0, Presser())
        for tracer in (None, press_in_trace, None):
            sys.settrace(tracer)
            try:
                print(total(np.ones(3)))
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == "interrupted\ninterrupted\n3.0\n"


def test_the_processs_own_signal_settings_are_kept(tmp_path):
    source = """
        import signal

        seen = []
        signal.signal(signal.SIGUSR1, lambda *_: seen.append("first"))
        signal.signal(signal.SIGABRT, lambda *_: seen.append("watchdog"))
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        assert len(dpex.devices()) > 2
        signal.signal(signal.SIGTERM, lambda *_: seen.append("second"))
        assert dpex.dpjit(lambda a: a + 1).compile(np.ones(3)).spirv
        for number in (signal.SIGUSR1, signal.SIGABRT, signal.SIGTERM, signal.SIGTERM):
            signal.raise_signal(number)
        print(*seen)
    """
    assert run_script(tmp_path, source) == "first watchdog second second\n"


@pytest.mark.parametrize("launches_before", [0, 1])
def test_faulthandler_may_watch_ctrl_c_too(tmp_path, launches_before):
    source = f"""
        import faulthandler, os, signal

        @dpex.dpjit
        def halve(x):
            for i in dpex.prange(len(x)):
                while x[i] > 1:
                    x[i] //= 2

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for _ in range({launches_before}):
            halve(np.arange(9))
        faulthandler.register(signal.SIGINT, os.open(os.devnull, os.O_WRONLY), chain=True)
        with dpex.profile() as profile:
            halve(np.arange(9))
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print(len(profile.launches))
    """
    assert run_script(tmp_path, source, DPEX_OFFLOAD="always") == "1\n"
