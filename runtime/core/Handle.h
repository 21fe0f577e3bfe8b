#ifndef DPEX_RUNTIME_CORE_HANDLE_H
#define DPEX_RUNTIME_CORE_HANDLE_H

#include <memory>
#include <type_traits>

namespace dpex::runtime {

template <auto Table, auto Release>
struct HandleReleaser {
  // Nothing can be done about a failure here.
  void operator()(auto handle) const noexcept { (Table().*Release)(handle); }
};

/// Owns a driver's handle. `Table` gives the driver's functions, and `Release` is one of them.
template <typename Raw, auto Table, auto Release>
using DriverHandle = std::unique_ptr<std::remove_pointer_t<Raw>, HandleReleaser<Table, Release>>;

} // namespace dpex::runtime

#endif
