// A module that dpexc built: its functions, and the choice of code for a call.
// docs/module-format.md says what each field means.
#ifndef DPEX_RUNTIME_LIBRARY_H
#define DPEX_RUNTIME_LIBRARY_H

#include "dpex/abi.h"
#include "dpex/format.h"
#include "dpex/runtime/Device.h"
#include "dpex/runtime/Prototype.h"

#include <array>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dpex::runtime {

/// An array that a function read from outside, as it was when the module was built.
struct Constant {
  const void *data = nullptr;
  ValueType type;
  std::vector<int64_t> shape;
};

struct ResultSource {
  enum class Kind : uint8_t { Slots, Argument, Same, Value };

  Kind kind = Kind::Slots;
  /// An index, or a number's slots.
  std::array<uint64_t, 2> operands{};
};

/// A word of the manifest, which may have a number.
struct Need {
  std::string_view name;
  uint64_t amount = 0;
};

/// One artifact, and the calls for which it is right.
struct Variant {
  const DpexModule *code = nullptr;
  std::vector<Need> needs;
  std::vector<size_t> written;
  std::vector<size_t> numpyScalars;
  std::vector<Constant> constants;
  std::vector<ResultSource> results;
  bool mayFail = false;
  std::string_view tree;
};

/// What the choice of a variant asks about an argument that fits its type.
struct ArgumentFacts {
  bool isDense = false; ///< In C order.
  bool hasUnitExtent = false;
  bool isWritable = true;
  bool overlapsItself = false;
  bool overlapsAnother = false;
  bool isNumPyScalar = false;
};

enum class Caller : uint8_t { C, Python };

/// Arguments that fit a signature, but for which nothing could be compiled.
class Refused : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A function with one of its signatures.
struct Overload {
  std::string_view name;
  Prototype prototype;
  std::string_view text; ///< The prototype, as the manifest spells it.
  std::string_view python;
  std::vector<size_t> exactScalars;
  std::string refusal;
  std::vector<Variant> variants;

  /// Throws Refused, or an Error if the module has no code for the device.
  const Variant &choose(std::span<const ArgumentFacts> arguments, const Device &device,
                        Caller caller) const;
};

/// Throws an Error if the module is newer than this runtime. `subject` names it there.
void requireVersions(const DpexNote &versions, std::string_view subject);

/// Throws an Error if it is damaged. The outcome points into the manifest.
std::vector<Overload> readManifest(const DpexLibrary &library);

/// The outcome is kept, so the module must stay loaded.
const std::vector<Overload> &overloadsOf(const DpexLibrary &library);

/// Checks a file's bytes, and loads a copy of them for the life of the process. So the file may be
/// replaced, and loading it again gives the new code.
const DpexLibrary &openLibrary(std::string_view contents, std::string_view path);

} // namespace dpex::runtime

#endif
