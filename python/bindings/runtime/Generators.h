// Draws from NumPy's Generator and RandomState for compiled code, without the GIL.
#ifndef DPEX_BINDINGS_RUNTIME_GENERATORS_H
#define DPEX_BINDINGS_RUNTIME_GENERATORS_H

#include "Distributions.h"
#include "Support.h"
#include "dpex/abi.h"
#include "dpex/runtime/Call.h"
#include "dpex/runtime/Device.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace dpex::bindings {

/// Serves one call's routines "draw" and "fill". Their text names a `Distribution`, and a generator
/// is its object's address.
///
///     draw  generator, parameters -> the bits of one sample
///     fill  generator, a bit for each parameter that is a view, out[n], parameters
///
/// Views are dense, and parameters have eight bytes. With the text ".NAME KINDS", "draw" calls that
/// method of the generator, with a float for each d and an int for each l. Three more of its texts
/// keep objects alive:
///
///     keeper          -> the address of a dict, in which Python puts each new object by its site
///     made    site    -> the address of the object at that site
///     keep    address    keeps an object for the rest of the call
///
/// A generator's lock is held from its first draw until Python runs, or the call ends.
class Generators final : public runtime::Drawer {
public:
  /// Destroying it needs the GIL.
  explicit Generators(runtime::Device &device) : device(device) {}
  Generators(const Generators &) = delete;
  Generators &operator=(const Generators &) = delete;
  ~Generators() override { unlock(); }

  void runIn(WithoutGil &freed) { scope = &freed; }
  int64_t draw(const char *text, const DpexSlot *operands) override;
  void fill(const char *text, const DpexSlot *operands) override;

  /// Needs the GIL.
  void unlock() noexcept;

private:
  struct Locked {
    Stream stream;
    py::object bitGenerator;
    py::object release;
  };
  struct Known {
    const char *text;
    Distribution distribution;
  };

  Stream &streamOf(DpexSlot address);
  Stream &lock(PyObject *generator);
  const Distribution *find(const char *text) const;
  const Distribution &learn(const char *text);
  int64_t callMethod(std::string_view text, const DpexSlot *operands);
  int64_t keep(const char *request, const DpexSlot *operands);

  runtime::Device &device;
  WithoutGil *scope = nullptr;
  std::vector<Locked> locked;
  std::vector<Known> known;
  py::object kept;
};

} // namespace dpex::bindings

#endif
