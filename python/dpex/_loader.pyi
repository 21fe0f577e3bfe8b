"""Links compiled code into this process. Importing it loads LLVM, and no MLIR."""

class LoadedObject:
    """The code stays loaded while this lives."""

    @property
    def address(self) -> int:
        """Of the `DpexModule`."""

def load(object: bytes) -> LoadedObject: ...
