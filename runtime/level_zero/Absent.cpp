// Takes the backend's place in a build that did not find Level Zero's headers.

#include "dpex/runtime/Driver.h"

namespace dpex::runtime {

Discovery discoverLevelZero() {
  Discovery discovery;
  discovery.omissions.emplace_back("Level Zero: dpex was built without its headers");
  return discovery;
}

} // namespace dpex::runtime
