#ifndef DPEX_PASSES
#define DPEX_PASSES

include "mlir/Pass/PassBase.td"

class FunctionPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::dpex::kernel::KernelDialect"];
}

def SimplifyIndices : FunctionPass<"simplify-indices"> {
  let summary = "Remove the bounds checks, wraps, clamps and broadcasts that can be decided";
  let description = [{
    Each check that it removes frees a map to move. It runs again after fusion, when an index and
    the range of its loop have come together.
  }];
}

def SplitAtBarriers : FunctionPass<"split-at-barriers"> {
  let summary = "Turn a user's work-items into one map for each stretch between barriers";
  let description = [{
    No later pass sees a barrier, so none can duplicate one, and a CPU needs none. A value that an
    item keeps across a barrier goes into an array with an element for each item.
  }];
}

def HoistInvariants : FunctionPass<"hoist-invariants"> {
  let summary = "Move pure, invariant ops out of loops and maps";
  let description = [{ Later passes take "defined outside the loop" to mean "invariant". }];
}

def FuseMaps : FunctionPass<"fuse-maps"> {
  let summary = "Inline maps into their readers, and merge maps over one domain";
  let description = [{
    There is one rule. A read may move past a write only if they never touch one element. Inside one
    map, they may also touch one element from one iteration, in their first order. A buffer that has
    to stay is marked with the reason.
  }];
  let options = [
    Option<"everywhere", "everywhere", "bool", "true",
           "If false, fuse only inside prange loops, where collisions are found in the fused form">
  ];
}

def ForwardStores : FunctionPass<"forward-stores"> {
  let summary = "Replace loads by the values last stored, and drop stores that nothing sees";
  let description = [{ This removes the buffers between merged maps. }];
}

def GuardCollisions : FunctionPass<"guard-collisions"> {
  let summary = "Make safe the updates of a prange that may hit one element";
  let description = [{
    A store computed from a load of the same element becomes an `array.update`. Where that is not
    possible the loop becomes ordered, which is what plain Python does.
  }];
}

def ParallelizeLoops : FunctionPass<"parallelize-loops"> {
  let summary = "Turn loops into maps, or move them inside their maps, where that is proved safe";
  let description = [{
    The proof may assume that indices are in range. One test before the loop then chooses between the
    new form and the old, which raises what Python would. A loop that stays serial keeps the elements
    that it accumulates in registers.
  }];
  let options = [
    Option<"everywhere", "everywhere", "bool", "true", "If false, change only loops inside maps">,
    Option<"gpu", "gpu", "bool", "false", "Whether the target is a GPU">,
    Option<"reassociate", "reassociate", "bool", "false", "Whether sums of floats may be reordered">
  ];
}

def ShareRows : FunctionPass<"share-rows"> {
  let summary = "Reduce a large matrix's columns in the pass that walks its rows";
  let description = [{ Then `A @ x` and `y @ A` bring the matrix from memory once. }];
  let options = [Option<"always", "always", "bool", "false", "Whatever the sizes">];
}

def TileSteps : FunctionPass<"tile-steps"> {
  let summary = "Take a band of rows through several steps of a time loop, while it is in the cache";
  let description = [{
    Bands shrink at each step by the reach of the stencil, so they need nothing of each other. Then
    the wedges between them are filled in. Each element is computed once, from the same values.
  }];
  let options = [Option<"always", "always", "bool", "false", "However little work there is">];
}

def ArrangeAxes : FunctionPass<"arrange-axes"> {
  let summary = "Put a map's unit-stride axis last, and join the axes that memory joins";
  let description = [{
    A joined index runs past the size of its axis, so no overlap query may follow this pass.
  }];
  let options = [
    Option<"insideGroups", "inside-groups", "bool", "true",
           "If false, each item of a work-group keeps its place from one map to the next">
  ];
}

def BlockColumns : FunctionPass<"block-columns"> {
  let summary = "Reduce columns by walking along rows, into a block of accumulators";
  let description = [{
    Going down each column in turn touches a new cache line, and often a new page, for each element.
  }];
}

def PlaceMaps : FunctionPass<"place-maps"> {
  let summary = "Run each outermost map in chunks on a CPU device, or inline if it is small";
  let options = [
    Option<"launches", "launches", "bool", "true", "Whether there is a device to launch on">,
    Option<"offloadAlways", "offload-always", "bool", "false", "Launch even the smallest map">,
    Option<"launchSeconds", "launch-seconds", "double", "15e-6", "The cost of a launch and a wait">
  ];
}

def KeepOnDevice : FunctionPass<"keep-on-device"> {
  let summary = "Move serial work on memory into kernels of one item, and keep their numbers there";
  let description = [{
    The host loads only what it must branch, allocate or return on. Each such load is a transfer.
  }];
}

def TileTransposes : FunctionPass<"tile-transposes"> {
  let summary = "Bring what a map reads across the grain through tiles of local memory";
  let description = [{ Then a GPU's neighbouring items touch neighbouring memory on both sides. }];
  let options = [
    Option<"localBytes", "local-bytes", "int64_t", "32768", "The local memory of a group">
  ];
}

def SplitReductions : FunctionPass<"split-reductions"> {
  let summary = "Cut a few long reductions into parts, so that they fill a GPU";
}

def ScheduleForGpu : FunctionPass<"schedule-for-gpu"> {
  let summary = "Run each outermost map as a grid-stride loop of items, or of teams of items";
  let description = [{ It follows keep-on-device, which leaves a store for each result. }];
  let options = [
    Option<"groupSize", "group-size", "int64_t", "256", "The items in a group, a power of two">,
    Option<"maxGroupSize", "max-group-size", "int64_t", "256", "The most that a map may ask for">,
    Option<"localBytes", "local-bytes", "int64_t", "32768", "The local memory of a group">,
    Option<"shuffles", "shuffles", "bool", "false", "Whether sub-groups can shuffle">
  ];
}

def VersionLoops : FunctionPass<"version-loops"> {
  let summary = "Give loops a fast version, without bounds checks and run-time broadcasts";
  let description = [{
    One test before the loop chooses. The general version keeps everything, so errors come from the
    same iteration. This follows placement, so that each chunk chooses for itself.
  }];
}

def InsertWaits : FunctionPass<"insert-waits"> {
  let summary = "Wait for the queue before the host touches memory, and poll in long loops";
}

def CountReferences : FunctionPass<"count-references"> {
  let summary = "Release each buffer after its last use";
}

def LowerViews : FunctionPass<"lower-views"> {
  let summary = "Turn views and indices into pointers and offsets";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::complex::ComplexDialect", "::dpex::kernel::KernelDialect"];
}

def ExpandMath : FunctionPass<"expand-math"> {
  let summary = "Write exp, log and erf in maps as polynomials";
  let description = [{
    PoCL's vector forms of these are slow, and the C library has none for inline code. Serial code
    keeps the C library's, which are Python's.
  }];
}

def PackArguments : FunctionPass<"pack-arguments"> {
  let summary = "Pass a kernel's numbers through memory, if it has too many arguments";
  let description = [{ OpenCL promises room for 128, and the emitter adds two of its own. }];
  let options = [
    Option<"maxArguments", "max-arguments", "unsigned", "126", "The most that are passed directly">
  ];
}

def LowerMaps : FunctionPass<"lower-maps"> {
  let summary = "Turn maps into loops, with explicit vectors and accurate sums";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::dpex::kernel::KernelDialect"];
  let options = [
    Option<"vectorBytes", "vector-bytes", "int64_t", "32", "The width of a register, or 0 for none">
  ];
}

#endif
