"""The compiler. Importing it loads MLIR and LLVM."""

from ._target import Target

class Failure(Exception):  # noqa: N818
    """The program was not valid MLIR, or the compiler has a fault. Either is a bug in dpex."""

    reproducer: bytes  # a file for `dpex-opt --run-reproducer`

class Unsupported(Exception):  # noqa: N818
    """The program needs something that the device lacks."""

class LacksLibdevice(Exception):  # noqa: N818
    """A kernel for CUDA calls libdevice, which is absent or unusable."""

class Artifact:
    @property
    def object(self) -> bytes:
        """An object file that exports a `DpexModule`."""
    @property
    def spirv(self) -> list[bytes]: ...
    @property
    def ptx(self) -> list[str]: ...
    @property
    def mlir(self) -> str:
        """The program after fusion."""
    @property
    def explanation(self) -> str: ...
    @property
    def annotations(self) -> str: ...
    @property
    def may_fail(self) -> bool:
        """Whether a kernel has a check."""

def compile(
    mlir: str,
    target: Target,
    *,
    offload_always: bool,
    fusion: bool,
    fastmath: bool,
    debug: bool,
    libdevice: bytes = b"",
    cpu: str = "",
    translator: str = "",
    translator_seconds: int = 300,
) -> Artifact:
    """Compile, or raise what a signal handler raises meanwhile."""

def wait_until_idle(seconds: float, /) -> None:
    """Give compilations that were interrupted this long to end."""

def was_forked_while_compiling() -> bool:
    """Whether this process may have inherited locks of LLVM's that nobody will release."""
