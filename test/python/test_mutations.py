"""Damaged input to the parsers in Python. test/unit/runtime/MutationsTest.cpp has those in C++."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

import dpex
from dpex import _signatures
from dpex._cache import folder, settings
from support import assert_same

COUNT = int(os.environ.get("DPEX_TEST_MUTATIONS", "3000"))
ODD = ["0", "-1", "300", "9" * 20, "1e999", "1j", "{}", "%s", "é", "\0", "\udcff", "\n", "''", "**"]

pytestmark = pytest.mark.filterwarnings("error")


def mutations(samples, count=COUNT):
    """Change whole words, and take most from the samples, to get past the first check."""
    rng = random.Random(0)
    parts = [re.findall(r"\w+|->|\W", sample) for sample in samples]
    known = [word for words in parts for word in words]
    for _ in range(count):
        words = list(rng.choice(parts))
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(words))
            new = rng.choices(rng.choice([known, known, ODD]), k=rng.randint(0, 1))
            words[at : at + rng.randint(0, 1)] = new
        yield "".join(words)


def test_a_signature_is_refused_or_reads_back_from_its_own_text():
    samples = [
        "void(f8[:,::1],i4)",
        "(int8[()],(bool,c16),)->float32[::1,:]",
        "(NdItemType(2),LocalAccessorType(1,f4),UniTuple(u1,3))",
        "Tuple((int,none))(Array(f8,2,'C',readonly=True))",
        "(DpnpNdArray(ndim=1,dtype=float64,layout='C'),ItemType(1))",
    ]
    taken = 0
    for text in [*samples, *mutations(samples)]:
        try:
            signatures = _signatures.read_signatures(text)
        except TypeError as error:
            assert text not in samples
            assert str(error).startswith("cannot read the signature "), text  # noqa: PT017
        else:
            assert _signatures.read_signatures(repr(signatures[0])) == signatures, text
            taken += 1
    assert taken > COUNT / 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("int8" + "()" * 100_000, "it is nested too deeply"),
        ("-" * 100_000 + "1", "it is nested too deeply"),
        ("int8(300)", "300 is not a type"),
        ("(UniTuple(int8, 10000000000),)", "from 0 to 1024 items, not 10000000000"),
        ("(UniTuple(UniTuple(int8, 1000), 1000),)", "from 0 to 1024 items, not 1000000"),
        ("(ItemType(1.0),)", "1, 2 or 3 dimensions, not 1.0"),
        ("((int8,)[1],)", "`(int8,)[1]` is not a type"),
    ],
    ids=lambda text: text[:30],
)
def test_signatures_past_all_use(text, cause):
    with pytest.raises(TypeError, match=f"^cannot read the signature .*{re.escape(cause)}"):
        _signatures.read_signatures(text)


def test_a_device_is_found_or_refused():
    outcomes = set()
    for text in mutations(["opencl:cpu:0", "host", "cpu,host:cpu:0"], COUNT // 10):
        try:
            outcomes.add(dpex.device(text).backend)
        except dpex.DeviceError:
            outcomes.add("refused")
    assert outcomes >= {"opencl", "host", "refused"}


def test_the_size_of_the_cache_is_read_or_refused(monkeypatch):
    for text in mutations(["512 M", "1 k", "7"], COUNT // 10):
        monkeypatch.setenv("DPEX_CACHE_SIZE", text := re.sub("[ \0]", "", text) or "?")
        try:
            size = settings.size_limit()
        except dpex.Error as error:
            assert str(error).startswith(f"DPEX_CACHE_SIZE is '{text}'")  # noqa: PT017
        else:
            assert size == int(text.rstrip("Mk")) << {"M": 20, "k": 10}.get(text[-1], 0)


def test_no_damage_to_an_entry_of_the_cache_goes_unseen(tmp_path):
    with folder.opened(tmp_path / "cache", create=True) as cache:
        cache.write("entry", b"contents", 1000)
        assert cache.read("entry") == b"contents"
        whole = (path := tmp_path / "cache/entry").read_bytes()
        for k, byte in enumerate(whole):
            for damaged in whole[:k], whole[:k] + bytes([byte ^ 1]) + whole[k + 1 :]:
                path.write_bytes(damaged)
                with pytest.raises(OSError, match="entry is damaged"):
                    cache.read("entry")


def test_a_module_is_refused_or_gives_the_right_answer(tmp_path, only_on_host):
    whole = (Path(__file__).parent / "modules/format_1.so").read_bytes()
    rng, path, x, outcomes = random.Random(0), tmp_path / "m.so", np.arange(3.0), set()
    # Each byte of the headers and the note, which no checksum covers whole, and then any.
    for at in [*range(512), *rng.choices(range(len(whole)), k=min(COUNT // 10, 10_000))]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        try:
            module = dpex.load(path)
        except dpex.Error as error:
            outcomes.add(str(error).removeprefix(f"{path} ").partition(":")[0])
        else:
            assert_same(module.shift(x), (x + 3, {"total": np.float64(12)}))
            outcomes.add("right")
    assert outcomes >= {"right", "is damaged", "is truncated"}
