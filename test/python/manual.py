"""Reads the pages of the manual. As a program, it runs the examples of one, in the current folder.

docs/adding.md says how a page's blocks are run and marked.
"""

import contextlib
import io
import re
import subprocess
import sys
import traceback
import types
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

ROOT = Path(__file__).parents[2]

_FENCED = re.compile(
    r"^(?: *<!-- (?P<mark>[^\n]*) -->\n)?(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
_FILE_NAME = re.compile(r"(?:#|//) (\w+\.(?:py|c|txt))\n")
_PLACE = re.compile(r"[\w/.-]+\.py:\d+")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int  # of its first line of text, from 1
    mark: str | None  # the comment on the line above it

    @property
    def file_name(self):
        named = _FILE_NAME.match(self.text)
        return named and named[1]

    @property
    def is_example(self):
        if self.language == "sh":
            return bool(re.search(r"\bdpexc ", self.text)) and "tools/dev" not in self.text
        return self.language in ("python", "c", "cmake")


def blocks_of(page):
    return [
        Block(
            found["language"],
            re.sub(rf"(?m)^{found['indent']}", "", found["text"]),
            page.count("\n", 0, found.start("text")) + 1,
            found["mark"],
        )
        for found in _FENCED.finditer(page)
    ]


def prose_of(page):
    return _FENCED.sub("", page)


def script_of(page, mark=None):
    """Join the Python blocks with a mark. Lines keep their numbers, for errors to name."""
    script = ""
    for block in blocks_of(page):
        if block.language == "python" and block.mark == mark and not block.file_name:
            script += "\n" * (block.line - 1 - script.count("\n")) + block.text
    return script


def script_for(test_file, page):
    """Give the blocks of a page that are marked as run by a file of tests."""
    script = script_of((ROOT / page).read_text(), f"run by {Path(test_file).name}")
    assert script, f"{page} has no block for {test_file}"
    return script


def matches(shown, printed):
    """Compare outputs, but for the places in files. ``...`` stands for any text."""
    shown, printed = (
        re.sub(r"(?m) +$", "", _PLACE.sub("PLACE", text)).strip() for text in (shown, printed)
    )
    pattern = ".*".join(map(re.escape, shown.split("...")))
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


def _run_block(block, main, raises):
    """Give what a block prints. If it is meant to raise, that ends with the exception."""
    if block.file_name:
        Path(block.file_name).write_text(block.text)
        return ""
    if block.language == "sh":
        command = ["bash", "-e", "-c", block.text]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert block.language == "python", f"line {block.line}: start with the file's name in a comment"
    code = compile("\n" * (block.line - 1) + block.text, main.__file__, "exec")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(code, vars(main))
        except Exception as error:
            if not raises:
                raise
            print(*traceback.format_exception_only(error), sep="")
    return printed.getvalue()


def run_examples(path):
    page = path.read_text()
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    # In a file, since the compiler reads a function's source.
    script = Path(f"{path.stem.replace('-', '_')}_page.py").absolute()
    script.write_text(script_of(page))
    main.__file__, sys.path[0] = str(script), str(script.parent)

    blocks = blocks_of(page)
    for block, after in zip_longest(blocks, blocks[1:]):
        if block.mark or not block.is_example:
            continue
        shown = after.text if after and after.language == "text" and not after.mark else None
        raises = shown and re.search(r"(?m)^[\w.]*Error: ", shown)
        printed = _run_block(block, main, raises)
        if shown and not matches(shown, printed):
            sys.exit(f"{path}:{after.line} shows:\n{shown}\nBut the example prints:\n{printed}")


if __name__ == "__main__":
    run_examples(Path(sys.argv[1]))
