"""dpex's own faults are exceptions, with a file that shows them again."""

import functools
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

import dpex
from dpex import _compiler, _runtime
from dpex._frontend import trace
from scripts import run_script


def wave(a):
    return np.sin(a) + 1


@pytest.fixture(autouse=True)
def _offloading(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    _runtime.override_settings(device=dpex.device("opencl:cpu"), offload_always=True)
    yield
    _runtime.override_settings()


def assert_reported_and_replayed(monkeypatch, symptom, faulty_compile):
    compiled, a = dpex.dpjit(wave), np.arange(5.0)
    with monkeypatch.context() as patch:
        patch.setattr(_compiler, "compile", faulty_compile)
        with pytest.raises(dpex.CompileError) as caught:
            compiled(a)
    message = str(caught.value)
    assert "This is a bug in dpex." in message
    assert f"{__file__}:{wave.__code__.co_firstlineno}" in message
    assert symptom in message

    command = shlex.split(message.partition("To replay it: ")[2])
    replay = subprocess.run(command, capture_output=True, timeout=120, check=False)
    assert replay.returncode == 1
    assert symptom.encode() in replay.stderr
    assert compiled.compile(a).spirv


def with_edit(edit):
    real = _compiler.compile
    return lambda mlir, *args, **kwargs: real(edit(mlir), *args, **kwargs)


def test_a_program_that_the_verifier_rejects(monkeypatch):
    faulty = with_edit(lambda mlir: mlir.replace("arith.addf", "arith.addi"))
    assert_reported_and_replayed(monkeypatch, "'arith.addi' op operand #0 must be", faulty)


def test_an_op_that_no_pass_lowers(monkeypatch):
    faulty = with_edit(lambda mlir: mlir.replace("arith.addf", "arith.remf"))
    assert_reported_and_replayed(monkeypatch, "has no translation to LLVM IR", faulty)


def test_a_fatal_error_of_llvm(monkeypatch):
    faulty = functools.partial(_compiler.compile, cpu="i386")
    assert_reported_and_replayed(monkeypatch, "fatal error: 64-bit code requested", faulty)


@pytest.mark.parametrize(
    ("script", "symptom"),
    [
        ("kill -KILL $$", "died of signal 9"),
        (r"printf 'no good \377' >&2; exit 3", "failed with status 3\nno good"),
        ("echo this is no module of SPIR-V", "invalid SPIR-V"),
        ("sleep 1000", "did not end within 1 s"),
        (None, "No such file or directory"),
    ],
)
def test_a_broken_translator(monkeypatch, tmp_path, script, symptom):
    translator = tmp_path / "a translator"
    if script:
        translator.write_text(f"#!/bin/sh\n{script}\n")
        translator.chmod(0o700)
    seconds = 1 if "end within" in symptom else 100
    faulty = functools.partial(
        _compiler.compile, translator=str(translator), translator_seconds=seconds
    )
    assert_reported_and_replayed(monkeypatch, symptom, faulty)


def test_an_exception_in_the_tracer(monkeypatch):
    compiled, a = dpex.dpjit(wave), np.arange(5.0)
    with monkeypatch.context() as patch:
        patch.setattr(trace, "_identifier", {}.__getitem__)
        with pytest.raises(dpex.CompileError) as caught:
            compiled(a)
    assert "This is a bug in dpex. The tracer raised KeyError: 'wave'" in str(caught.value)
    details = Path(re.search("The details are in (.*)", str(caught.value))[1]).read_text()
    for part in ("np.sin(a) + 1", "ndarray(dtype=float64, shape=(5,)", "in _trace_once"):
        assert part in details
    assert compiled.compile(a).spirv


def test_a_report_needs_no_folder_for_its_file(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    monkeypatch.setattr(_compiler, "compile", with_edit(lambda mlir: "nonsense"))
    with pytest.raises(dpex.CompileError, match=r"(?s)bug in dpex.*No reproducer could be written"):
        dpex.dpjit(wave)(np.ones(3))


def test_a_crash_of_the_compiler_is_survived_and_others_are_left_alone(tmp_path):
    source = """
        import ctypes, faulthandler, os, resource, tempfile
        from dpex import _compiler

        tempfile.tempdir = os.path.dirname(__file__)
        # When it is disabled, it takes the handlers that came after it along.
        faulthandler.enable()
        dpex.dpjit(lambda x: x, cache=False)(1)
        faulthandler.disable()
        step, real = dpex.dpjit(lambda x: x + 1), _compiler.compile
        bottomless = "module attributes {a.b = " + "[" * 2_000_000
        _compiler.compile = lambda mlir, *args, **kwargs: real(bottomless, *args, **kwargs)
        try:
            step(1)
        except dpex.CompileError as error:
            print(*str(error).splitlines()[-3:-1])
        _compiler.compile = real
        print(step(1), flush=True)
        if os.fork() == 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.string_at(1)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host").splitlines() == [
        "This is a bug in dpex. The compiler said: fatal error: a segmentation fault",
        "2",
        str(-signal.SIGSEGV),
    ]


def test_a_handler_for_one_crash_is_called_once(tmp_path):
    source = """
        import ctypes, os, resource, signal

        # It returns, and the second fault then ends the process.
        libc = ctypes.CDLL(None)
        libc.sysv_signal(signal.SIGSEGV, libc.getpid)
        dpex.dpjit(lambda x: x, cache=False)(1)
        if os.fork() == 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.alarm(60)
            ctypes.string_at(1)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == f"{-signal.SIGSEGV}\n"


def test_a_first_compilation_without_memory_does_not_block_the_next(tmp_path):
    source = """
        import os, resource, signal
        from dpex import _compiler

        def try_with(spare_bytes):
            def starved(*args, **kwargs):
                limits = resource.getrlimit(resource.RLIMIT_AS)
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + spare_bytes, limits[1]))
                try:
                    return real(*args, **kwargs)
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, limits)
                    _compiler.compile = real

            real, _compiler.compile = _compiler.compile, starved
            try:
                total(np.zeros(3))
            except MemoryError:
                print(total(np.zeros(3)), flush=True)

        total = dpex.dpjit(lambda a: np.cos(a).sum(), cache=False)
        for kibibytes in range(1000, 4000, 500):
            if os.fork() == 0:
                signal.alarm(60)
                try_with(kibibytes << 10)
                os._exit(0)
            os.wait()
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host", MALLOC_ARENA_MAX="1") == "3.0\n" * 6


def test_a_compiler_without_memory_raises_memory_error(tmp_path):
    source = """
        import resource
        from dpex import _compiler
        from dpex._target import Target

        flags = dict(offload_always=False, fusion=True, fastmath=False, debug=False)
        target = Target.of(dpex.device("host"))
        _compiler.compile("func.func @f() { return }", target, **flags)
        huge = "func.func @f() {\\n" + "scf.execute_region {scf.yield}\\n" * 1_000_000 + "return }"
        limits = resource.getrlimit(resource.RLIMIT_AS)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000, limits[1]))
        try:
            _compiler.compile(huge, target, **flags)
        except MemoryError as error:
            message = error.args[0]
        resource.setrlimit(resource.RLIMIT_AS, limits)
        print(message, dpex.dpjit(lambda x: x + 1)(1))
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == "the compiler ran out of memory 2\n"
