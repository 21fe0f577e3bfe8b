// Runs passes on MLIR text, for tests and for reproducing faults.

#include "compiler/Pipeline.h"
#include "compiler/Reproducer.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  dpex::registerDialects(registry);
  dpex::registerPasses();
  dpex::registerCompilePass();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "dpex optimiser\n", registry));
}
