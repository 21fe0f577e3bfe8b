"""Child processes, and the end of a process that is busy."""

import pytest

import strict
from scripts import run_script

DRIVERS = [
    pytest.param({"DPEX_DEVICE": "opencl:cpu:0"}, id="intel"),
    pytest.param({"DPEX_DEVICE": "opencl:cpu:1"}, id="pocl"),
]
if strict.IS_BUILT:
    DRIVERS.append(pytest.param({"DPEX_DEVICE": "level_zero", **strict.ENVIRONMENT}, id="strict"))


def test_spawn_and_forkserver_launch_kernels(tmp_path):
    source = """
        import multiprocessing

        @dpex.dpjit
        def twice(a):
            return 2 * a

        def work(function, a):
            with dpex.profile() as profile:
                return function(a), len(profile.launches)

        if __name__ == "__main__":
            a = twice(dpex.asarray(np.arange(3)))
            for method in ("spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    result, launches = pool.apply(work, (twice, a))
                print(dpex.asnumpy(result), launches)
    """
    assert run_script(tmp_path, source, DPEX_OFFLOAD="always") == "[0 4 8] 1\n" * 2


@pytest.mark.parametrize("variables", DRIVERS)
def test_a_fork_and_an_exit_beside_busy_threads(tmp_path, variables):
    source = """
        import os, sys, threading, time

        @dpex.dpjit
        def wave(a):
            return np.sin(a)

        def fresh(a):
            return dpex.dpjit(lambda a: a + 1, cache=False)(a)

        def repeat(function, a):
            def run():
                while True:
                    function(a)
                    begun.set()

            begun = threading.Event()
            threading.Thread(target=run, daemon=True).start()
            begun.wait()

        x, small = dpex.asarray(np.ones(2**12)), dpex.asarray(np.ones(3), device="host")
        repeat(wave, x)
        repeat(wave, small)
        repeat(fresh, x)
        kept = [wave(x) for _ in range(3)]
        if (child := os.fork()) == 0:
            try:
                wave(x)
            except dpex.DeviceError as error:
                print(str(error).partition(": ")[2])
            kept.pop()
            print(dpex.asnumpy(fresh(wave(small - 1))))
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run_script(tmp_path, source, DPEX_OFFLOAD="always", **variables) == (
        "its driver does not survive a fork. Start processes by spawn or forkserver, "
        "or use the device 'host'\n[1. 1. 1.]\n7\n"
    )


def test_forks_while_threads_allocate_or_are_stuck_in_a_compilation(tmp_path):
    source = """
        import os, threading
        from dpex import _compiler, _forking

        @dpex.dpjit
        def churn(n, steps):
            kept = np.zeros(n)
            for k in range(steps):
                kept = np.empty(n + k % 2)
            return len(kept)

        def in_child(action):
            child = os.fork()
            if child == 0:
                try:
                    action()
                finally:
                    os._exit(0)
            os.waitpid(child, 0)

        churn(100_000, 1)
        threading.Thread(target=churn, args=(100_000, 10**15), daemon=True).start()
        for _ in range(30):
            in_child(lambda: os.write(1, b"%d " % churn(100_000, 2)))

        def get_stuck(*args, **kwargs):
            stuck.set()
            threading.Event().wait()

        def report():
            try:
                step(1)
            except dpex.Error as error:
                print(churn(5, 1), error, flush=True)

        @dpex.dpjit
        def draw(generator):
            return generator.normal(size=1000)

        def draw_on():
            while True:
                draw(shared)

        # At exit, one of these is likely to be waiting for the generator's lock.
        shared = np.random.default_rng(0)
        draw(shared)
        for _ in range(2):
            threading.Thread(target=draw_on, daemon=True).start()

        stuck, step = threading.Event(), dpex.dpjit(lambda x: x + 1)
        _compiler.compile, _forking._PATIENCE_SECONDS = get_stuck, 0.05
        threading.Thread(target=step, args=[1], daemon=True).start()
        stuck.wait()
        in_child(report)
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == "100001 " * 30 + (
        "5 dpex cannot compile here: this process was forked in the middle of a compilation. "
        "Start processes by spawn or forkserver.\n"
    )


@pytest.mark.parametrize("variables", DRIVERS[:2])
def test_exit_ends_a_daemon_threads_endless_kernel(tmp_path, variables):
    source = """
        import threading, time

        @dpex.dpjit
        def halve(x, begun):
            for i in dpex.prange(len(x)):
                begun[i], position = 1, x[i]
                while position != 1:
                    position //= 2
                x[i] = position

        with dpex.profile() as profile:
            halve(np.array([4, 4]), np.zeros(2))
        begun = np.zeros(2)
        threading.Thread(target=halve, args=[np.array([4, 0]), begun], daemon=True).start()
        while not begun.any():
            time.sleep(0.001)
        print(len(profile.launches))
    """
    assert run_script(tmp_path, source, DPEX_OFFLOAD="always", **variables) == "1\n"


def test_a_fork_waits_for_a_compilation_that_ctrl_c_left(tmp_path):
    source = """
        import os, signal
        from dpex import _compiler
        from dpex._target import Target

        flags = dict(offload_always=False, fusion=True, fastmath=False, debug=False)
        long = "func.func @f() {\\n" + "scf.execute_region {scf.yield}\\n" * 300_000 + "return }"
        target = Target.of(dpex.device("host"))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            _compiler.compile(long, target, **flags)
        except KeyboardInterrupt:
            if os.fork() == 0:
                print(dpex.dpjit(lambda x: x + 1)(1))
            else:
                os.wait()
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == "2\n"
