/* The interface between compiled code and the runtime. It is C, and the compiler emits these
 * layouts. Stored modules hold them too, so they only grow: a new field, service or routine goes
 * at the end, with a new DPEX_ABI_VERSION, and the runtime serves every earlier version. */
#ifndef DPEX_ABI_H
#define DPEX_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DPEX_ABI_VERSION 1

/* The one symbol that an artifact exports: a DpexModule. */
#define DPEX_MODULE_SYMBOL "dpex_module"

#define DPEX_MAX_FAILURE_VALUES 16

/* Zero is success. After anything else compiled code returns at once, without releasing its
 * buffers: the runtime knows the cause, and frees what the call allocated. */
typedef int32_t DpexStatus;

/* One scalar or pointer, in the low bytes of eight. A bool is one byte, 0 or 1. The other bytes
 * are unspecified. */
typedef uint64_t DpexSlot;

/* Reference-counted memory. The runtime keeps its own fields behind this one. An argument's
 * `data` is its first element, so a negative stride reaches below it. */
typedef struct DpexBuffer {
  void *data;
} DpexBuffer;

/* A check in the program. */
typedef struct DpexSite {
  const char *exception; /* "IndexError" for a built-in class, else "module:qualified.name" */
  const char *message;   /* each "{}" stands for the next value; "{{" and "}}" for a brace */
  const char *file;
  int64_t line;
} DpexSite;

/* The first check that failed in a call. Kernels claim `site` by compare-and-swap, and do nothing
 * once it is set. */
typedef struct DpexFailure {
  int32_t site; /* one more than an index into DpexModule.sites, or zero */
  int32_t reserved;
  int64_t values[DPEX_MAX_FAILURE_VALUES];
} DpexFailure;

/* A fused group or a parallel loop. */
typedef struct DpexKernel {
  const char *name; /* its entry point in the image, if it has one */
  /* A character for each parameter: 'p' is a pointer, 'f' is the call's DpexFailure (the runtime
   * supplies it, and its slot is unset), and '1', '2', '4' or '8' a scalar of so many bytes. */
  const char *parameters;
} DpexKernel;

typedef struct DpexCall DpexCall;

/* What compiled code asks of the runtime. */
typedef struct DpexServices {
  /* A buffer with one reference, aligned to 64 bytes, or null. `bytes` may be zero. It is
   * UINT64_MAX where the size overflowed. Host code may write the memory at once if
   * `call->pending` is zero, and otherwise after `wait`. */
  DpexBuffer *(*allocate)(DpexCall *call, uint64_t bytes);
  /* These two take arguments' buffers as well. Queued kernels may still be using a released one. */
  void (*retain)(DpexCall *call, DpexBuffer *buffer);
  void (*release)(DpexCall *call, DpexBuffer *buffer);
  /* Queues `groups` work-groups (at least one) of `groupSize` items, and sets `call->pending`. */
  DpexStatus (*launch)(DpexCall *call, int64_t kernel, int64_t groups, int64_t groupSize,
                       const DpexSlot *arguments);
  /* Finishes queued work and clears `call->pending`. Fails if a kernel's check failed. */
  DpexStatus (*wait)(DpexCall *call);
  /* Looks for an interrupt, and winds `call->pollCountdown` up again. */
  DpexStatus (*poll)(DpexCall *call);
  /* Records that host code is about to run a kernel itself. Called only if `call->profiling`. */
  void (*noteInline)(DpexCall *call, int64_t kernel);
  /* Records a failed check of host code. A failure in a kernel queued earlier comes first. */
  void (*fail)(DpexCall *call, int64_t site, const int64_t *values, int64_t count);
  /* Runs a routine of the runtime on the host. Nothing is queued. Memory that the host cannot reach
   * makes a round trip. */
  DpexStatus (*callRoutine)(DpexCall *call, const char *name, const char *text,
                            const DpexSlot *arguments, int64_t *result);
  /* Code for a GPU touches the device's memory only through these. Both follow the queued work and
   * have finished when they return. `read` fails if a kernel's check failed. */
  DpexStatus (*read)(DpexCall *call, void *host, const void *device, int64_t bytes);
  DpexStatus (*write)(DpexCall *call, void *device, const void *host, int64_t bytes);
  /* These two are called only if `call->profiling`. The first gives the source line of the kernels
   * and copies that follow, and the bytes that the next kernel touches, or -1. The second ends the
   * latest `noteInline` that has not ended. */
  void (*noteWork)(DpexCall *call, const char *file, int64_t line, int64_t bytes);
  void (*noteInlineEnd)(DpexCall *call);
} DpexServices;

/* One call in progress. The runtime keeps its own fields behind these. */
struct DpexCall {
  const DpexServices *services;
  int64_t pending; /* not zero while the device's queue may hold work, an earlier call's too */
  int64_t pollCountdown; /* loops count it down, and call `poll` when it is negative */
  int64_t profiling;
  int64_t computeUnits; /* of the device, at least one */
};

/* Each buffer among the results carries one reference for the caller. Work may still be queued. */
typedef DpexStatus (*DpexEntry)(DpexCall *call, const DpexSlot *arguments, DpexSlot *results);

typedef struct DpexModule {
  int64_t abiVersion;
  DpexEntry entry;
  /* One module with all the kernels, or null if none is ever launched. It is SPIR-V, or the text
   * of PTX with a zero after its last byte. A kernel whose groups have one item goes by its global
   * id, so that a launch may be cut into parts with offsets. */
  const void *image;
  int64_t imageBytes;
  const DpexKernel *kernels;
  int64_t kernelCount;
  const DpexSite *sites;
  int64_t siteCount;
} DpexModule;

/* PTX is text, and SPIR-V starts with a magic number whose low byte is 3. */
static inline int dpexImageIsPtx(const DpexModule *code) {
  return code->imageBytes > 0 && *(const char *)code->image != 3;
}

#ifdef __cplusplus
}
#endif

#endif
