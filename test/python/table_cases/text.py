"""test_print.py compares what is printed."""

from . import case


@case("print", "str", "repr", "format", arguments=lambda: (0.5,), launches=False)
def strings(x):
    print(str(x), repr(x), format(x, "g"))
    return str(1.5), repr("a"), format(7, "03d")
