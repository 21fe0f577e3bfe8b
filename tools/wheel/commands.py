"""What the steps share: the folders that they work with, and a way to run a program."""

import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Environments:
    development: Path
    tools: Path
    baseline: Path

    @property
    def oldest_cxx_library(self) -> Path:
        return self.baseline / "lib/libstdc++.so.6"


class StepError(Exception):
    """A step failed, for the reason in the message."""


def say(text: str) -> None:
    print(f"tools/dev: {text}", file=sys.stderr, flush=True)


def run(
    *command: str | Path,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
    should_fail: bool = False,
) -> str:
    """Run a program, and give all that it printed."""
    done = subprocess.run(
        command,
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if (done.returncode != 0) != should_fail:
        line = shlex.join(map(str, command))
        raise StepError(f"{line} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout
