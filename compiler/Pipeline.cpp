#include "compiler/Pipeline.h"

#include "compiler/transforms/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

namespace dpex {
#define GEN_PASS_REGISTRATION
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

static void addTidying(OpPassManager &passes) {
  GreedyRewriteConfig config;
  config.useTopDownTraversal = true;
  config.enableRegionSimplification = GreedySimplifyRegionLevel::Disabled;
  passes.addPass(createCanonicalizerPass(config));
  passes.addPass(createHoistInvariants());
  passes.addPass(createCSEPass());
}

void dpex::addFusionPasses(OpPassManager &passes, const CompileOptions &options) {
  addTidying(passes);
  passes.addPass(createSplitAtBarriers());
  passes.addPass(createSimplifyIndices());
  addTidying(passes);
  passes.addPass(createForwardStores());
  passes.addPass(createFuseMaps({.everywhere = options.fusion}));
  passes.addPass(createSimplifyIndices());
  addTidying(passes);
  passes.addPass(createForwardStores());
  addTidying(passes);
  passes.addPass(createGuardCollisions());
  passes.addPass(createParallelizeLoops(
      {.everywhere = options.fusion, .gpu = options.target.gpu, .reassociate = options.fastmath}));
  addTidying(passes);
}

void dpex::addSchedulePasses(OpPassManager &passes, const CompileOptions &options) {
  const Target &target = options.target;
  if (!target.gpu && options.fusion) {
    passes.addPass(createShareRows({.always = options.offloadAlways}));
    passes.addPass(createTileSteps({.always = options.offloadAlways}));
  }
  passes.addPass(createArrangeAxes({.insideGroups = !target.gpu}));
  if (target.gpu) {
    passes.addPass(createSplitReductions());
    passes.addPass(createKeepOnDevice());
    passes.addPass(createTileTransposes({.localBytes = target.localBytes}));
    passes.addPass(createScheduleForGpu({.groupSize = target.groupSize,
                                         .maxGroupSize = target.maxGroupSize,
                                         .localBytes = target.localBytes,
                                         .shuffles = target.hasShuffles}));
  } else {
    passes.addPass(createBlockColumns());
    passes.addPass(createPlaceMaps({.launches = target.launches,
                                    .offloadAlways = options.offloadAlways,
                                    .launchSeconds = target.launchSeconds}));
  }
  passes.addPass(createVersionLoops());
  addTidying(passes);
  passes.addPass(createInsertWaits());
  passes.addPass(createCountReferences());
  passes.addPass(createLowerViews());
  if (!target.gpu)
    passes.addPass(createExpandMath());
  addTidying(passes);
  passes.addPass(createPackArguments());
  passes.addPass(createLowerMaps({.vectorBytes = target.gpu ? 0 : target.vectorBytes}));
}

void dpex::registerDialects(DialectRegistry &registry) {
  registry
      .insert<arith::ArithDialect, array::ArrayDialect, complex::ComplexDialect, func::FuncDialect,
              kernel::KernelDialect, scf::SCFDialect, vector::VectorDialect>();
}

void dpex::registerPasses() {
  registerCanonicalizer();
  registerCSE();
  registerTransformPasses();
  PassPipelineRegistration<>(
      "dpex-fuse", "All the passes up to and with fusion",
      [](OpPassManager &passes) { addFusionPasses(passes.nest<func::FuncOp>(), {}); });
  PassPipelineRegistration<>(
      "dpex-schedule", "All the passes after fusion",
      [](OpPassManager &passes) { addSchedulePasses(passes.nest<func::FuncOp>(), {}); });
}
