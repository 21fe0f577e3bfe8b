#ifndef DPEX_COMPILER_ANALYSIS_COST_H
#define DPEX_COMPILER_ANALYSIS_COST_H

#include "mlir/IR/Operation.h"

namespace dpex {

/// The trip count assumed of a loop whose own is unknown.
constexpr int64_t typicalTripCount = 32;

/// The rough cost of one op without its regions, counted in additions. Index arithmetic is free:
/// most of it leaves the loop or joins an address.
int64_t getOwnCost(mlir::Operation *op);

/// The rough cost of one run through a block.
int64_t getCost(mlir::Block &block);

} // namespace dpex

#endif
