"""Runs a probe in a process of its own, and tells how that ended."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_OUTPUT_LINES = 12


@dataclass(frozen=True)
class Outcome:
    findings: list[tuple[str, Any]]
    accident: str | None
    """How the process crashed or hung, with the end of what it printed."""

    def all(self, kind: str) -> list[Any]:
        return [value for name, value in self.findings if name == kind]

    @property
    def failures(self) -> list[str]:
        return self.all("failed") + ([self.accident] if self.accident else [])


def _ending(status: int) -> str:
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def run_probe(task: str, argument: str, environment: Mapping[str, str], timeout: float) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="dpex-doctor-") as folder:
        record, log = Path(folder, "findings"), Path(folder, "output")
        record.touch()
        with log.open("wb") as output:
            try:
                status = subprocess.run(
                    [sys.executable, "-m", f"{__package__}.probe", record, task, argument],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=timeout,
                    check=False,
                ).returncode
                ending = _ending(status)
            except subprocess.TimeoutExpired:
                status, ending = None, f"was stopped after {timeout:g} seconds"
        # What follows the last newline was cut short.
        lines = record.read_text(encoding="utf-8").split("\n")[:-1]
        printed = log.read_text(errors="replace").splitlines()[-_OUTPUT_LINES:]

    findings = [(kind, value) for kind, value in map(json.loads, lines)]
    kind, value = findings[-1] if findings else ("", None)
    if status == 0 and kind == "finished":
        return Outcome(findings, None)
    moment = {"started": f" in the check of {value}", "finished": " while exiting"}.get(kind, "")
    return Outcome(findings, "\n".join([f"the process {ending}{moment}", *printed]))
