"""The cache's folder: where it is, who may write to it, its size, and its faults."""

import os
import re
import signal
import stat

import numpy as np
import pytest
from caching import ONE_FUNCTION, Project, finish

import dpex
from dpex import _building, dpjit
from dpex._cache import command, folder, settings


@pytest.fixture
def project(tmp_path, monkeypatch, only_on_host):
    """The cache is on in this process too."""
    project = Project(tmp_path)
    monkeypatch.setenv("DPEX_CACHE", "1")
    monkeypatch.setenv("DPEX_CACHE_DIR", str(project.parent))
    return project


@pytest.fixture
def compiles(project, monkeypatch):
    """Give a function that calls a newly decorated function, and tells whether that compiled."""
    calls, real = [], _building._compile
    monkeypatch.setattr(_building, "_compile", lambda *given: calls.append(1) or real(*given))

    def call(by=2, **options):
        calls.clear()
        assert dpjit(lambda x: x * by, **options)(np.arange(3.0)).tolist() == [0, by, 2 * by]
        return bool(calls)

    return call


def test_the_suite_runs_without_a_cache():
    assert not settings.is_on()
    with pytest.raises(NotADirectoryError), folder.opened(settings.location(), create=True):
        pass


def test_it_is_on_by_default_in_the_users_folder(project):
    project.program("os.umask(0)" + ONE_FUNCTION)
    project.run(DPEX_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=project.root)
    place = project.root / ".cache" / "dpex" / project.folder.name
    [entry] = place.iterdir()
    assert [stat.S_IMODE(x.stat().st_mode) for x in (place, entry)] == [0o700, 0o600]
    moved = project.run(DPEX_CACHE_DIR="", XDG_CACHE_HOME=project.root / ".cache", HOME="/absent")
    assert not moved["compiled"]


def test_turning_it_off(project, compiles, monkeypatch):
    assert compiles(cache=False)
    assert not project.parent.exists()
    assert [compiles(), compiles(cache=True), compiles(cache=False)] == [True, False, True]
    monkeypatch.setenv("DPEX_CACHE", "0")
    assert [compiles(), compiles(3, cache=True)] == [True, True]
    assert len(project.files()) == 1


def test_a_kernel_may_be_left_out(project):
    def fill(item, x):
        x[item.get_id(0)] = 1

    for cache in (False, True):
        dpex.call_kernel(dpex.kernel(cache=cache)(fill), dpex.Range(2), np.zeros(2))
        assert len(project.files()) == cache


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DPEX_CACHE", "no", "DPEX_CACHE is 'no', but must be '0' or '1'"),
        ("DPEX_CACHE_SIZE", "-1", "DPEX_CACHE_SIZE is '-1', but must be a whole number"),
        ("DPEX_CACHE_SIZE", "1TB", "ends in 'K', 'M' or 'G'"),
    ],
)
def test_bad_settings(compiles, monkeypatch, capsys, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(dpex.Error, match=re.escape(message)):
        compiles()
    assert not command.run(clear=False)
    assert message in capsys.readouterr().err


def flip(contents, position):
    return contents[:position] + bytes([contents[position] ^ 1]) + contents[position + 1 :]


DAMAGES = {
    "empty": lambda path, _: path.write_bytes(b""),
    "truncated": lambda path, _: path.write_bytes(path.read_bytes()[:-1]),
    "zeros": lambda path, _: path.write_bytes(bytes(path.stat().st_size)),
    "one bit": lambda path, _: path.write_bytes(flip(path.read_bytes(), 2000)),
    "another entry": lambda path, other: path.write_bytes(other.read_bytes()),
    "a link": lambda path, other: (path.unlink(), path.symlink_to(other)),
    "a pipe": lambda path, _: (path.unlink(), os.mkfifo(path)),
    "writable by others": lambda path, _: path.chmod(0o666),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_a_miss_and_is_replaced(project, compiles, damage):
    compiles(2)
    [path] = project.files()
    compiles(3)
    [other] = set(project.files()) - {path}
    DAMAGES[damage](path, other)
    assert [compiles(2), compiles(2), compiles(3)] == [True, False, False]


@pytest.mark.parametrize("mode", [0o770, 0o707])
def test_a_folder_that_others_can_write_is_not_used(project, compiles, capsys, mode):
    compiles(2)
    project.folder.chmod(mode)
    assert [compiles(2), compiles(3)] == [True, True]
    assert len(project.files()) == 1
    assert not command.run(clear=False)
    assert "other users can write to it" in capsys.readouterr().err


def test_another_users_folder_is_not_used(project, compiles, monkeypatch, capsys):
    compiles()
    other = os.geteuid() + 1
    project.folder.rename(project.parent / f"user-{other}")
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert compiles()
    assert not command.run(clear=True)
    assert "it belongs to another user" in capsys.readouterr().err


def test_a_shared_parent_will_do(project, compiles):
    project.parent.mkdir()
    project.parent.chmod(0o1777)
    assert [compiles(), compiles()] == [True, False]


def test_a_read_only_disk_still_gives_its_entries(project, compiles, monkeypatch):
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    def open_to_read(path, flags, *rest, real=os.open, **keywords):
        return (refuse if flags & os.O_CREAT else real)(path, flags, *rest, **keywords)

    compiles(2)
    with monkeypatch.context() as patch:
        for name in ("mkdir", "utime", "unlink", "replace"):
            patch.setattr(os, name, refuse)
        patch.setattr(os, "open", open_to_read)
        assert [compiles(2), compiles(3), compiles(3)] == [False, True, True]


FILE_SIZE_LIMIT = """
import resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(os.environ["LIMIT"]),) * 2)
signal.signal(signal.SIGXFSZ, getattr(signal, os.environ.get("ACTION", "SIG_IGN")))
"""


def test_a_full_disk_and_a_death_in_the_middle_of_a_write(project):
    project.program(FILE_SIZE_LIMIT + ONE_FUNCTION)
    assert project.run(LIMIT=1000)["errors"] == ""
    assert project.files() == []

    killed = project.start(LIMIT=1000, ACTION="SIG_DFL")
    killed.communicate()
    assert killed.returncode == -signal.SIGXFSZ
    [unfinished] = project.files()
    assert (unfinished.suffix, unfinished.stat().st_size) == (".unfinished", 1000)

    os.utime(unfinished, (1, 1))
    assert project.run(LIMIT=2**30)["compiled"]
    assert [path.suffix for path in project.files()] == [".artifact"]


def test_many_processes_fill_and_evict_at_once(project):
    project.program("""
        def scaled(by):
            return dpjit(lambda x: x * by)

        for by in range(12):
            check(scaled(by), a)
    """)
    limits = ["1G", "1G", "1G", "20K"]
    for process in [project.start(DPEX_CACHE_SIZE=limit) for limit in limits]:
        assert finish(process)["errors"] == ""
    assert project.files("unfinished") == []
    assert len(project.run()["compiled"]) < 12
    assert len(project.files()) == 12


def test_the_least_recently_used_entries_go_first(project, compiles, monkeypatch):
    compiles(2)
    [favourite] = project.files()
    limit = favourite.stat().st_size * 9 // 2
    monkeypatch.setenv("DPEX_CACHE_SIZE", str(limit))
    for by in range(3, 12):
        for path in project.files():  # the clock of files is coarse
            os.utime(path, (0, path.stat().st_mtime - 10))
        assert [compiles(2), compiles(by)] == [False, True]
        assert sum(path.stat().st_size for path in project.files()) <= limit
    assert [compiles(11), compiles(10), compiles(3)] == [False, False, True]

    monkeypatch.setenv("DPEX_CACHE_SIZE", "1K")
    assert [compiles(20), compiles(20)] == [True, True]


def test_the_command_shows_and_clears_only_what_is_ours(project, compiles):
    def run(*action):
        process = project.start("-m", "dpex", "cache", *action)
        output, errors = process.communicate()
        assert (process.returncode, errors) == (0, "")
        return output

    assert "0 compiled functions" in run()
    assert not project.parent.exists()
    compiles()
    [entry] = project.files()
    others = [project.folder / "notes.artifact", project.parent / entry.name]
    for path in others:
        path.write_text("mine")
    shown = run("show")
    for part in (str(project.folder), "1 compiled function,", "of 512.0 MiB", "State:   on"):
        assert part in shown
    assert "Removed: 1 file," in run("clear")
    assert [path.exists() for path in (entry, *others)] == [False, True, True]
