"""The rows of the report: what is timed, against whom, and the speed-up that we aim for."""

from dataclasses import dataclass

PEERS = ("NumPy", "numexpr", "Numba", "JAX")
PEERS_WITH_ERF = ("NumPy", "Numba", "JAX")
DPNP = ("dpnp",)
NATIVE = ("C",)
STREAMING = ("NumPy", *NATIVE)
SMALL = 100


@dataclass(frozen=True)
class Benchmark:
    """A program, which dpex should run `target` times as fast as the fastest of `rivals`."""

    program: str
    target: float
    rivals: tuple[str, ...]
    peers: tuple[str, ...] = PEERS
    platform: str | None = None  # Of the device to use in place of the default one.
    size: int | None = None  # In place of the one asked for.
    title: str = ""  # In the chart, which shows only those that have one.

    @property
    def on_dpnp(self) -> bool:
        return "dpnp" in self.peers


BENCHMARKS = {
    "black-scholes": Benchmark(
        "black_scholes", 4.0, ("Numba", "JAX"), PEERS_WITH_ERF, title="Black-Scholes"
    ),
    "black-scholes-pocl": Benchmark(
        "black_scholes", 1.5, ("Numba",), PEERS_WITH_ERF, platform="Portable Computing Language"
    ),
    "multiply-add": Benchmark("multiply_add", 1.5, PEERS, title="a*b + c"),
    "sum-of-squares": Benchmark("sum_of_squares", 0.9, ("Numba",), title="(a*a).sum()"),
    "jacobi": Benchmark("jacobi", 1.3, ("Numba",), title="Jacobi step"),
    "plasma": Benchmark("plasma_step", 3.0, ("NumPy",), ("NumPy",), size=2**21),
    "stream-scale": Benchmark("scale", 0.85, NATIVE, STREAMING, title="2*a"),
    "stream-multiply-add": Benchmark("multiply_add", 0.85, NATIVE, STREAMING),
    "stream-sum": Benchmark("total", 0.85, NATIVE, STREAMING, title="a.sum()"),
    "stream-dot": Benchmark("sum_of_products", 0.85, NATIVE, STREAMING),
    "dpnp-black-scholes": Benchmark("black_scholes", 3.0, DPNP, DPNP),
    "dpnp-small-call": Benchmark("add", 1.0, DPNP, DPNP, size=SMALL),
    "dpnp-small-kernel": Benchmark("add_into", 1.0, DPNP, DPNP, size=SMALL),
}
