#ifndef DPEX_RUNTIME_C_API_CALLING_H
#define DPEX_RUNTIME_C_API_CALLING_H

#include "dpex/format.h"

#include <string_view>

namespace dpex::runtime::c_api {

/// Does the work of dpex_call, and throws where that gives a status.
void callFunction(const DpexLibrary &library, std::string_view function,
                  const void *const *arguments, void *const *results);

} // namespace dpex::runtime::c_api

#endif
