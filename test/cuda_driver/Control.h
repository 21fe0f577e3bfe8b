// What a test may ask of the double of CUDA's driver, beside the driver API.
//
// cuInit reads these variables:
//   DPEX_CUDA_DOUBLE_DEVICES  a compute capability for each device; the default is "80,90"
//   DPEX_CUDA_DOUBLE_MEMORY   the bytes that each has; the default is 8 GiB
//   CUDA_VISIBLE_DEVICES      numbers, as the real driver takes them
// DPEX_CUDA_DOUBLE_FAIL is FUNCTION[:SKIPPED[:RESULT]], for `dpex_cuda_fail` at the start.
#ifndef DPEX_TEST_CUDA_DRIVER_CONTROL_H
#define DPEX_TEST_CUDA_DRIVER_CONTROL_H

#include <cstdint>

extern "C" {

/// The rules broken since the last time, one a line. The text lasts until the thread's next time.
const char *dpex_cuda_take_violations();

/// The same for the calls that put work in a stream or wait for it, each with its handles.
const char *dpex_cuda_take_calls();

/// After `skipped` more calls of the function, which is named without "_v2", the next one does
/// nothing and returns `result`. If cuda.h says that no work succeeds after that result, none does
/// in the current context. One that releases something still does so. A null function withdraws all
/// such requests.
void dpex_cuda_fail(const char *function, int64_t skipped, uint32_t result);

int64_t dpex_cuda_count_calls(const char *function);

/// How many there are of a kind: "allocation", "stream", "event", "link", "module" or "cublas".
/// Null counts all of these.
int64_t dpex_cuda_count_objects(const char *kind);

/// The double runs no PTX. It calls this in a kernel's place, with each argument in eight bytes,
/// and with addresses that the host may use in place of the device's. Null does nothing.
using DpexCudaStandIn = void (*)(const char *kernel, int64_t groups, int64_t groupSize,
                                 const uint64_t *arguments);
void dpex_cuda_stand_in(DpexCudaStandIn standIn);

/// Forgets all, as if cuInit had not been called.
void dpex_cuda_restart();
}

#endif
