// What a test may ask of the strict driver, beside Level Zero.
#ifndef DPEX_TEST_STRICT_DRIVER_CONTROL_H
#define DPEX_TEST_STRICT_DRIVER_CONTROL_H

#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

/// The rules broken since the last time, one a line. The text lasts until the thread's next time.
const char *dpex_strict_take_violations();

/// After `skipped` more calls of the function, the next one does nothing and returns `result`.
/// One that releases something still does so. A null function withdraws all such requests.
void dpex_strict_fail(const char *function, int64_t skipped, uint32_t result);

/// How often the function has been called.
int64_t dpex_strict_count_calls(const char *function);

/// How many handles and allocations exist.
int64_t dpex_strict_count_objects();
}
#pragma GCC visibility pop

#endif
