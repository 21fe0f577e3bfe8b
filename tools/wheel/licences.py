"""Adds the licences of what a wheel carries, from the conda packages that it came from."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tools.wheel.commands import StepError

# Their code is linked into ours.
_LINKED_IN = ("libgcc", "libstdcxx", "pybind11")
_INDEX = "THIRD-PARTY.txt"
_PREFACE = """\
This wheel carries code from these packages of conda-forge. The licence of each is in the folder of
its name. Each recipe, at https://github.com/conda-forge, names the source that it was built from.
The libraries in dpex.libs may be replaced. They are changed only in their names and search paths,
and in the names of some symbols of LLVM and MLIR.
"""

type Package = dict[str, Any]


def _find_packages(prefix: Path, files: Iterable[Path]) -> list[Package]:
    packages = [json.loads(file.read_bytes()) for file in prefix.glob("conda-meta/*.json")]
    owners = {name: package for package in packages for name in package["files"]}
    chosen = {package["name"]: package for package in packages if package["name"] in _LINKED_IN}
    for file in files:
        owner = owners.get(str(file.relative_to(prefix)))
        if not owner:
            raise StepError(f"{file} is of no conda package, so its licence is unknown")
        chosen[owner["name"]] = owner
    return [chosen[name] for name in sorted(chosen)]


def _find_texts(prefix: Path, package: Package) -> list[Path]:
    unpacked = Path(package.get("extracted_package_dir") or package["link"]["source"])
    texts = [file for file in unpacked.glob("info/licenses/**/*") if file.is_file()]
    texts = texts or [prefix / n for n in package["files"] if n.startswith("share/licenses/")]
    if not texts:
        raise StepError(
            f"the licence of {package['name']} is no longer in {unpacked}. "
            f"Delete {prefix}, so that its packages are fetched again."
        )
    return texts


def add_licences(dist_info: Path, prefix: Path, files: Iterable[Path]) -> None:
    """Add the licences of these files of the environment, and name them in the metadata."""
    packages = _find_packages(prefix, files)
    folder = dist_info / "licenses"
    index = "".join(f"\n{p['name']} {p['version']} {p['build']}: {p['license']}" for p in packages)
    (folder / _INDEX).write_text(f"{_PREFACE}{index}\n")
    added = [_INDEX]
    for package in packages:
        (folder / package["name"]).mkdir()
        for text in _find_texts(prefix, package):
            added.append(f"{package['name']}/{text.name}")
            shutil.copyfile(text, folder / added[-1])

    own = "License-Expression: Apache-2.0"
    others = sorted({package["license"] for package in packages} - {"Apache-2.0"})
    fields = " AND ".join([own, *(f"({name})" if " " in name else name for name in others)])
    fields += "".join(f"\nLicense-File: {name}" for name in added)
    metadata = dist_info / "METADATA"
    metadata.write_text(metadata.read_text("utf-8").replace(own, fields, 1), "utf-8")
