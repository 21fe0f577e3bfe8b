add_library(dpex-compiler STATIC
  Compiler.cpp
  Explain.cpp
  Pipeline.cpp
  Reproducer.cpp
  analysis/Aliasing.cpp
  analysis/Cost.cpp
  analysis/Dependence.cpp
  analysis/LaneShapes.cpp
  analysis/Overlap.cpp
  analysis/Polynomial.cpp
  analysis/Prelude.cpp
  analysis/Prover.cpp
  analysis/Residency.cpp
  analysis/Scopes.cpp
  analysis/Stages.cpp
  analysis/Symbolic.cpp
  analysis/Variance.cpp
  codegen/Arithmetic.cpp
  codegen/Descriptor.cpp
  codegen/Emitter.cpp
  codegen/HostCode.cpp
  codegen/KernelEmitter.cpp
  codegen/NativeBackend.cpp
  codegen/Program.cpp
  codegen/PtxBackend.cpp
  codegen/PtxFaults.cpp
  codegen/PtxKernels.cpp
  codegen/Recovery.cpp
  codegen/SpirvBackend.cpp
  codegen/SpirvKernels.cpp
  codegen/Subprocess.cpp
  codegen/VectorMath.cpp
  transforms/ArrangeAxes.cpp
  transforms/Assumptions.cpp
  transforms/Bands.cpp
  transforms/BlockColumns.cpp
  transforms/Building.cpp
  transforms/ChooseLanes.cpp
  transforms/ColumnReductions.cpp
  transforms/CountReferences.cpp
  transforms/ExpandMath.cpp
  transforms/ForwardStores.cpp
  transforms/FuseMaps.cpp
  transforms/GroupMemory.cpp
  transforms/GuardCollisions.cpp
  transforms/HoistInvariants.cpp
  transforms/InlineProducer.cpp
  transforms/InsertWaits.cpp
  transforms/KeepOnDevice.cpp
  transforms/LaneControl.cpp
  transforms/LaneMemory.cpp
  transforms/LoopsToMaps.cpp
  transforms/LowerMaps.cpp
  transforms/LowerViews.cpp
  transforms/MergeMaps.cpp
  transforms/NarrowIndices.cpp
  transforms/Notes.cpp
  transforms/PackArguments.cpp
  transforms/ParallelizeLoops.cpp
  transforms/PlaceMaps.cpp
  transforms/PromoteElements.cpp
  transforms/ScheduleForGpu.cpp
  transforms/Scratch.cpp
  transforms/ShareRows.cpp
  transforms/SimplifyIndices.cpp
  transforms/SinkLoops.cpp
  transforms/SnapshotReads.cpp
  transforms/SplitAtBarriers.cpp
  transforms/SplitReductions.cpp
  transforms/Stretches.cpp
  transforms/Teams.cpp
  transforms/TileSteps.cpp
  transforms/TileTransposes.cpp
  transforms/Vectorizer.cpp
  transforms/VersionLoops.cpp
  transforms/WorkNotes.cpp
  transforms/Workload.cpp)
dpex_use_mlir(dpex-compiler)
target_include_directories(dpex-compiler INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(dpex-compiler PUBLIC dpex-dialects PRIVATE SPIRV-Tools)
set_source_files_properties(codegen/SpirvBackend.cpp PROPERTIES
  COMPILE_DEFINITIONS DPEX_LLVM_SPIRV="${DPEX_LLVM_SPIRV}")

dpex_tablegen(dpex-pass-ods transforms/Passes.td Passes.h.inc "-gen-pass-decls -name Transform")
add_dependencies(dpex-compiler dpex-pass-ods)
