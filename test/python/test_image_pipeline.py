"""examples/image_pipeline.py, against its plain run."""

import runpy
from pathlib import Path

import numpy as np

import dpex

EXAMPLE = Path(__file__).parents[2] / "examples" / "image_pipeline.py"


def test_the_pipeline_gives_the_plain_results(cpu_schedule):
    example = runpy.run_path(str(EXAMPLE))
    analyse = example["analyse"]
    for shape, count in ((202, 298), 35), ((123, 161), 12):
        frame = example["acquire"](shape)
        with dpex.profile() as profile:
            got = analyse(frame)
        want = analyse.py_func(frame)
        assert type(got) is type(want)
        assert len(want.area) == count
        assert len(profile.host_calls) == 1
        for ours, theirs in zip(got, want, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-11, strict=True)
