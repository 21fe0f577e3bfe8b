"""Runs a test's scenario in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap


def run_script(folder, source, **variables):
    """Give what it prints. It must end well and in silence, and its children too."""
    script = folder / "script.py"
    script.write_text("import numpy as np, dpex\n" + textwrap.dedent(source))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("DPEX_")} | variables
    with subprocess.Popen(
        [sys.executable, "-W", "ignore::DeprecationWarning", script],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            printed, complaints = process.communicate(timeout=180)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert (process.returncode, complaints) == (0, ""), printed + complaints
    return printed
