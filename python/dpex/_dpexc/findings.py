"""Errors and warnings with their places, which dpexc prints."""

from __future__ import annotations

import linecache
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType

from .._errors import CompileError
from .._frontend.source import _width

# As `Location.report` writes it.
_REPORT = re.compile(r"(.*?)\n  ([^\n]*):(\d+), in [^\n]*\n[^\n]*\n {6}( *)\^+(.*)", re.DOTALL)


@dataclass(frozen=True)
class Finding:
    """Its column counts bytes of UTF-8, from 1. Without a place, its line is 0."""

    text: str
    file: str = ""
    line: int = 0
    column: int = 0
    severity: str = "error"

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).rstrip() if self.line else ""


class FindingError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def at_definition(code: CodeType, text: str) -> Finding:
    line = linecache.getline(code.co_filename, code.co_firstlineno)
    return Finding(text, code.co_filename, code.co_firstlineno, len(line) - len(line.lstrip()) + 1)


def of_refusal(error: CompileError, code: CodeType) -> Finding:
    if not (match := _REPORT.fullmatch(str(error))):
        return at_definition(code, str(error))
    message, file, number, spaces, rest = match.groups()
    line = linecache.getline(file, int(number))
    start = end = len(line) - len(line.lstrip())
    while end < len(line) and _width(line[start:end]) < len(spaces):
        end += 1
    return Finding(message + rest, file, int(number), len(line[:end].encode()) + 1)


def of_exception(error: BaseException, file: str, is_users: Callable[[str], bool]) -> Finding:
    """Place what importing a file raised at the last of the user's lines that ran."""
    if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
        before = (error.text or "")[: max((error.offset or 1) - 1, 0)]
        column = len(before.encode(errors="replace")) + 1
        return Finding(error.msg, error.filename, error.lineno or 0, column)
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SystemExit):
        text = 'the file exits when it is imported\nPut that under `if __name__ == "__main__":`.'
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users(frame.filename):
            return Finding(text, frame.filename, frame.lineno or 0, (frame.colno or 0) + 1)
    return Finding(text, file)
