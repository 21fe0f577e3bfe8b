#ifndef DPEX_COMPILER_SOURCEMESSAGES_H
#define DPEX_COMPILER_SOURCEMESSAGES_H

#include "compiler/Compiler.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace dpex {

inline SourceMessage locate(mlir::Location loc, std::string text) {
  auto place = loc->findInstanceOf<mlir::FileLineColLoc>();
  if (!place)
    return {"", 0, 0, std::move(text)};
  return {place.getFilename().str(), place.getLine(), place.getColumn(), std::move(text)};
}

} // namespace dpex

#endif
