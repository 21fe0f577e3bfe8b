import ast
import importlib.util
import linecache
import subprocess
import sys

import numpy as np
import pytest

from support import assert_matches_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


def load(path, text):
    path.write_bytes(text.encode())
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_message_quotes_the_source(tmp_path):
    text = "import numpy as np\ndef inner(é):\n\treturn é + np.save(é)\n"
    text += "def outer(a):\n\treturn inner(a)\n"
    path = tmp_path / "model.py"
    assert assert_refused("save", load(path, text).outer, sample(3)).splitlines()[:5] == [
        "`numpy.save` is not supported in compiled code",
        f"  {path}:3, in inner",
        "      return é + np.save(é)",
        "                 ^^^^^^^^^^",
        f"  called from {path}:5, in outer",
    ]


def catches(a):
    try:
        return a
    except ValueError:
        return None


def yields(a):
    return
    yield a


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (catches, "`try` is not supported"),
        (yields, "`yield` is not supported"),
        (lambda a: {a}, "a set is not supported"),
        (lambda a: np.emath.arcsin(a), "The nearest that works is `numpy.arcsin`."),
        (lambda a: a.tobytes(), "`ndarray.tobytes` is not supported"),
        (lambda a: np.zeros(3, like=a), "the `like` argument of `numpy.zeros` is not supported"),
        (lambda a: a.sum(int(a[0])), "an axis must be known at compile time"),
    ],
)
def test_refusals(function, message):
    assert_refused(message, function, sample(3))


def test_unusual_files(tmp_path):
    text = '\ufeffif True:\r\n\tdef größe(π):\r\n\t\t"""Text\r\nat the margin."""\r\n'
    text += "\t\treturn π * 2\r\n"
    assert_matches_numpy(load(tmp_path / 'odd "name".py', text).größe, sample(3))


def test_lambdas_on_one_line():
    for function in (lambda a: a + 1), (lambda a: a - 1), (lambda k: lambda a: a * k)(3):
        assert_matches_numpy(function, sample(3))


def test_notebook_cell(monkeypatch):
    name, text = "<cell 1>", "import numpy as np\ndef wave(a):\n    return np.sin(a)\n"
    monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
    namespace = {}
    for statement in ast.parse(text).body:
        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    assert_matches_numpy(namespace["wave"], sample(3))


def test_missing_source():
    assert_refused("is not available", eval("lambda a: a"), 1)


def test_edited_file(tmp_path):
    path = tmp_path / "edited.py"
    module = load(path, "def f(a):\n    return a + 1\n")
    path.write_text("def f(a):\n    return a + 2\n")
    assert_refused("has changed since it was imported", module.f, 1)


def test_import_is_light():
    heavy = "dpex._frontend", "dpex.numpy", "dpex._compiler", "dpex._loader"
    script = f"import sys, dpex; assert not set({heavy}) & set(sys.modules); dpex.numpy.sin"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_lambdas_in_statements_that_share_a_line(tmp_path):
    text = "f = lambda a: a + 1; g = lambda a: a * 2; h = lambda a, b=3: a - b\n"
    module = load(tmp_path / "crowded.py", text)
    for function in module.f, module.g, module.h:
        assert_matches_numpy(function, sample(3))


def test_a_function_from_a_timed_cell_is_told_to_move():
    names = {}
    exec(compile("def f(a): return a", "<timed exec>", "exec"), names)
    assert_refused("Define it outside `%time`", names["f"], sample(3))
