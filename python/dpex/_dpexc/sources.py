"""Imports the user's file, and notes the files that it reads."""

from __future__ import annotations

import os
import site
import sys
import sysconfig
from importlib import machinery
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import _signatures


class Source:
    """A file that dpexc was given."""

    def __init__(self, given: str) -> None:
        self.given = given
        self.path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its own name)
        self._opened: set[str] = set()
        package = Path(__file__).parents[1]
        folders: list[str | Path] = [
            *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")),
            *site.getsitepackages(),
            site.getusersitepackages(),
            package,
            Path(__file__).resolve().parents[1],
            *("/dev", "/etc", "/proc", "/sys"),
        ]
        self._foreign = [Path(x) for x in folders if not self.path.is_relative_to(x)]

    def is_users(self, file: str) -> bool:
        path = Path(file)
        return path.is_absolute() and not any(map(path.is_relative_to, self._foreign))

    def shown(self, file: str) -> str:
        """Spell a path from the folder that the command line named."""
        if Path(file).is_relative_to(self.path.parent):
            relative = Path(file).relative_to(self.path.parent)
            return os.path.join(os.path.dirname(self.given), relative)  # noqa: PTH118, PTH120
        return file

    def run(self) -> ModuleType:
        root = self.path.parent
        package: list[str] = []
        while (root / "__init__.py").exists() and root.name.isidentifier():
            package.insert(0, root.name)
            root = root.parent
        for folder in dict.fromkeys(map(str, (root, self.path.parent))):
            sys.path.insert(0, folder)
            sys.path_importer_cache[folder] = _finder_of_sources(folder)
        sys.argv = [self.given]
        sys.dont_write_bytecode = True
        sys.addaudithook(self._note)

        name = ".".join([*package, self.path.stem])
        module = ModuleType(f"{name}_" if name in sys.modules else name)
        vars(module).update(__file__=str(self.path), __package__=".".join(package))
        sys.modules[module.__name__] = module
        code = compile(self.path.read_bytes(), str(self.path), "exec", dont_inherit=True)
        with _signatures.deferred():
            exec(code, vars(module))
        return module

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        if arguments[2] & os.O_ACCMODE == os.O_RDONLY:
            self._opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    def dependencies(self) -> list[str]:
        """List the user's other modules and data files."""
        namespaces = (vars(x) for x in list(sys.modules.values()) if isinstance(x, ModuleType))
        modules = (x.get("__file__") for x in namespaces)
        files = {*self._opened, *(x for x in modules if isinstance(x, str))} - {str(self.path)}
        return sorted(
            x for x in files if self.is_users(x) and Path(x).is_file() and not x.endswith(".pyc")
        )


def _finder_of_sources(folder: str) -> machinery.FileFinder:
    """Python would take the `helpers.so` that dpexc built for the `helpers.py` beside it."""
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, [x for x in machinery.EXTENSION_SUFFIXES if x != ".so"]),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.ExtensionFileLoader, [".so"]),
    )
