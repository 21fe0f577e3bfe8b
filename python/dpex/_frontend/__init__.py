"""Turns a Python function into MLIR. Nothing in this package is public.

From the bottom up:

- ``ir``, ``builder``: ops, their text, and the place where new ones go.
- ``integers``, ``scalars``, ``arrays``: the values of a running program.
- ``views``, ``broadcasting``, ``maps``, ``ufuncs``, ``control``, ``checks``: the primitives on
  which ``dpex.numpy`` writes NumPy's functions, and enters them in ``table``.
- ``expressions``, ``statements``, ``loops``, ``parallel``, ``calls``: the syntax walk.
- ``trace``: one function and one kind of call, from arguments to text.
"""

# The syntax walk and the calls import each other, which works only if the calls begin.
from . import calls  # noqa: F401
