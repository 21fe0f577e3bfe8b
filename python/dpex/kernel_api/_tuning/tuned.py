"""The ``autotune`` decorator, and the kernels that it makes."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from types import FunctionType
from typing import Any, NoReturn, Self, cast

import numpy as np

from ... import _runtime
from ..._errors import Error, UnsupportedGroupWorkItemSizeError
from ..._foreign import borrow, is_foreign
from ..._forking import held_off
from ..._jit import Compiled, read_parameters
from ..._sending import Picklable
from ..._target import Options
from .._compiled.arguments import Packer, deeper, is_container, is_sycl_array
from .._compiled.decorators import Kernel
from .._compiled.launchers import takes_item
from .._compiled.launching import find_launcher, launch_and_wait
from .._memory import LocalAccessor
from .._ranges import NdRange, Range
from .._simulator.launch import is_older
from .configs import Candidate, Config, with_constants
from .trials import Contest, Outcomes

type Space = Range | NdRange | Callable[[dict[str, Any]], Range | NdRange]

# Trials in two threads would spoil each other's times.
_tuning = threading.RLock()


class TunedKernel(Picklable):
    """A kernel that is launched in the fastest of its configs.

    Attributes
    ----------
    py_func
        The undecorated function.
    configs : tuple of Config
    best_config : Config or None
        That of the latest launch.
    trials : dict
        For each config of the latest tuning, its seconds or the exception that ruled it out. A
        winner that came from the disk was not timed, and neither were its rivals.
    """

    def __init__(self, kernel: Kernel, configs: tuple[Config, ...], key: tuple[str, ...]) -> None:
        super().__init__(kernel.py_func, kernel._options)
        self.configs = configs
        self.best_config: Config | None = None
        self.trials: Outcomes = {}
        self._kernel, self._key = kernel, key
        self._constants = frozenset(name for config in configs for name in config.constants)
        parameters = read_parameters(self.py_func).parameters
        named = {
            n: p for n, p in parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }
        for name in (*sorted(self._constants, key=str), *key):
            if name not in named:
                raise TypeError(f"the kernel `{self.py_func.__name__}` has no parameter {name!r}")
        if overlap := self._constants.intersection(key):
            raise TypeError(f"`{min(overlap)}` is tuned, so it cannot be in the key")
        self._variants = {one: with_constants(kernel, one, self._constants) for one in configs}
        self._given = [p for name, p in named.items() if name not in self._constants]
        self._defaults = {n: p.default for n, p in named.items() if p.default is not p.empty}
        self._is_endless = bool(self.py_func.__code__.co_flags & inspect.CO_VARARGS)
        self._is_older = is_older(self.py_func.__code__)
        self._with_item: dict[int, bool] = {}
        self._winners: dict[Hashable, Config] = {}

    def __repr__(self) -> str:
        return f"<autotuned kernel {self.py_func.__qualname__}>"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._kernel(*args, **kwargs)

    def __getitem__(self, space: Space) -> Callable[..., None]:
        return lambda *args: launch_and_wait(self, space, args, False)

    def compile(self, space: Space, *args: Any) -> Compiled:
        """Tune for this launch if need be, and compile the winner. No argument is changed.

        Returns
        -------
        Compiled
        """
        kernel, extent, implicit = self._choose(space, args)
        launcher, sizes = find_launcher(kernel, extent, len(args), implicit)
        return launcher.compile(*sizes, *map(Packer().pack, args))

    def _declared(self) -> tuple[Any, ...]:
        return self._kernel.signatures, self.configs, self._key

    @classmethod
    def _remake(cls, function: FunctionType, options: Options, signatures: Any) -> Self:
        own, configs, key = signatures
        return cls(Kernel._remake(function, options, own), configs, key)

    def _takes_item(self, count: int) -> bool:
        if count not in self._with_item:
            variant = self._variants[self.configs[0]].py_func
            with_item = takes_item(variant, count, implicit=self._is_older)
            most = sum(one.kind != one.KEYWORD_ONLY for one in self._given)
            if with_item + count > most and not self._is_endless:
                raise TypeError(
                    f"`{self.py_func.__name__}` is given {count} arguments, but takes at most "
                    f"{most - with_item}. Its configs give the constants."
                )
            self._with_item[count] = with_item
        return self._with_item[count]

    def _by_name(self, args: Sequence[Any]) -> dict[str, Any]:
        parameters = self._given[self._takes_item(len(args)) :]
        positional = (one.name for one in parameters if one.kind != one.KEYWORD_ONLY)
        return self._defaults | dict(zip(positional, args, strict=False))

    def _apply(self, config: Config, space: Any, named: dict[str, Any]) -> Candidate:
        variant = self._variants[config]
        if callable(space):
            space = space({**named, "local_size": config.local_size, **config.constants})
        if not isinstance(space, Range | NdRange):
            raise TypeError(
                "a tuned kernel is launched over a Range, an NdRange or a function that gives one, "
                f"not {type(space).__name__}"
            )
        if config.local_size is None:
            return Candidate(config, variant, space)
        if isinstance(space, Range):
            return Candidate(config, variant, NdRange(space, config.local_size))
        if space.local_range != config.local_size:
            raise TypeError(f"{config} sets the local size, so launch over a Range, not {space}")
        return Candidate(config, variant, space)

    def _fitting(
        self, space: Any, args: Sequence[Any], failures: Outcomes | None = None
    ) -> list[Candidate]:
        """Give the configs whose local size divides the range. There is at least one."""
        named, candidates = self._by_name(args), []
        failures = {} if failures is None else failures
        for config in self.configs:
            try:
                candidates.append(self._apply(config, space, named))
            except UnsupportedGroupWorkItemSizeError as error:
                failures[config] = error
        if not candidates:
            self._give_up(failures)
        return candidates

    def _choose(self, space: Any, args: Sequence[Any]) -> tuple[Kernel, Range | NdRange, bool]:
        """Give what `launch_and_wait` takes, for the winner."""
        named = self._by_name(args)
        sizes = tuple(_describe(named.get(name), exact=True) for name in self._key)
        key = sizes, _describe(tuple(args), exact=False), _runtime.settings().device
        try:
            winner = self._winners.get(key) or self._tune(key, sizes, space, args)
            chosen = self._apply(winner, space, named)
        except UnsupportedGroupWorkItemSizeError:
            # The key does not tell this range from the one that the winner was found for.
            narrower = key, *(one.config for one in self._fitting(space, args))
            winner = self._winners.get(narrower) or self._tune(narrower, sizes, space, args)
            chosen = self._apply(winner, space, named)
        self.best_config = winner
        return chosen.kernel, chosen.space, not self._takes_item(len(args))

    def _tune(self, key: Hashable, sizes: Hashable, space: Any, args: Sequence[Any]) -> Config:
        with held_off(), _tuning:
            if key not in self._winners:
                failures: Outcomes = {}
                candidates = self._fitting(space, args, failures)
                contest = Contest(candidates, args, not self._takes_item(len(args)))
                # A constant that only sizes the range is in no traced program.
                constants = [dict(one.config.constants) for one in candidates]
                winner = contest.find_winner((sizes, _describe(constants, exact=True)))
                outcomes = failures | contest.outcomes
                self.trials = {one: outcomes[one] for one in self.configs if one in outcomes}
                self._winners[key] = winner or self._give_up(self.trials)
            return self._winners[key]

    def _give_up(self, failures: Outcomes) -> NoReturn:
        lines = [f"no config of the kernel `{self.py_func.__name__}` works"]
        for config, error in failures.items():
            lines.append(f"  {config}: {type(error).__name__}: {error}".replace("\n", "\n    "))
        cause = next(x for x in failures.values() if isinstance(x, Exception))
        raise Error("\n".join(lines)) from cause


def _describe(value: Any, *, exact: bool, depth: int = -1) -> Hashable:
    """Give a value's types and devices, or if `exact` its numbers and shapes, as plain data."""
    value = borrow(value) if is_foreign(value) else value
    if isinstance(value, np.ndarray | _runtime.ndarray | LocalAccessor) or is_sycl_array(value):
        if exact:
            return tuple(value.shape)
        place = getattr(value, "sycl_device", None) or getattr(value, "device", None)
        return value.dtype, len(value.shape), place
    if hasattr(type(value), "__dataclass_fields__"):
        value = [getattr(value, name, None) for name in type(value).__dataclass_fields__]
    if is_container(value):
        items = value.values() if isinstance(value, dict) else value
        return tuple(_describe(item, exact=exact, depth=deeper(depth)) for item in items)
    if not exact:
        return cast(Hashable, type(value))
    return getattr(value, "__qualname__", None) or repr(value)  # NaN then equals itself


def autotune(configs: Iterable[Config], key: Iterable[str]) -> Callable[[Kernel], TunedKernel]:
    """Launch a kernel in the fastest of some configs. It goes above `kernel`.

    The first launch of each kind times every config on the real arguments, and restores them after
    each run. A config that fails is skipped. The winner is kept on disk for later processes.

    Launch the result over a `Range`, which the config's local size cuts into groups. Or give a
    function that makes the range from a dict of the arguments, the constants and ``"local_size"``.

    Parameters
    ----------
    configs : iterable of Config
    key : iterable of str
        Parameters whose change calls for tuning again: a number by its value, an array by its
        shape. Another device, dtype or rank always does.

    Returns
    -------
    callable
        The decorator.
    """
    choices = tuple(configs)
    if not choices:
        raise ValueError("autotune needs at least one config")
    for config in choices:
        if not isinstance(config, Config):
            raise TypeError(f"a config is a dpex.Config, not {type(config).__name__}")
    names = (key,) if isinstance(key, str) else tuple(key)

    def decorator(kernel: Kernel) -> TunedKernel:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"autotune goes above dpex.kernel, but is given {kernel!r}")
        return TunedKernel(kernel, choices, names)

    return decorator
