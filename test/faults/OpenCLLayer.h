// A layer between the opencl backend and the real drivers, which counts calls and fails them.
#ifndef DPEX_TEST_FAULTS_OPENCLLAYER_H
#define DPEX_TEST_FAULTS_OPENCLLAYER_H

#include "faults/Sweep.h"
#include "opencl/Discovery.h"

namespace dpex::runtime::test {

/// The layer stays for the rest of the process.
FaultyBackend layOverOpenCL(opencl::MemoryModel model);

} // namespace dpex::runtime::test

#endif
