#ifndef DPEX_DIALECTS_ARRAY_ARRAY_H
#define DPEX_DIALECTS_ARRAY_ARRAY_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/array/ArrayDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/array/ArrayTypes.h.inc"

#define GET_OP_CLASSES
#include "dialects/array/ArrayOps.h.inc"

namespace dpex::array {

/// The bytes that an element of a view takes in memory.
int64_t getElementBytes(mlir::Type elementType);

/// The product of constant sizes, if it is below 2^31.
std::optional<int64_t> getConstantVolume(mlir::ValueRange sizes);

} // namespace dpex::array

#endif
