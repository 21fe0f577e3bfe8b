import os
from pathlib import Path

import lit.formats

config.name = "dpex"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(Path(__file__).parent)
config.environment["CUDA_HOME"] = os.environ.get("CUDA_HOME", "")
config.environment["PATH"] = os.pathsep.join([*config.tool_dirs, os.environ["PATH"]])
if config.is_sanitized:
    # That build has no Python package, so dpexc reads .py files with the ordinary build's.
    config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
