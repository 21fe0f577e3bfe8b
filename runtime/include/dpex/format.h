/* What a module that dpexc built holds. docs/module-format.md describes it, and it is a promise:
 * every later runtime opens every earlier format. */
#ifndef DPEX_FORMAT_H
#define DPEX_FORMAT_H

#include <stdint.h>

#define DPEX_FORMAT_VERSION 1

/* An ELF note, which tells a module from other files before any of it is loaded. It holds a
 * DpexNote, and then the name of a function that returns the DpexLibrary. */
#define DPEX_NOTE_OWNER "dpex"
#define DPEX_NOTE_TYPE 1

typedef struct DpexNote {
  uint32_t formatVersion;
  uint32_t abiVersion;
} DpexNote;

/* Only `versions` is sure to stay where it is in a later format. */
struct DpexLibrary {
  DpexNote versions;
  const char *manifest;
  const void *const *addresses; /* of artifacts and constants, which the manifest names by index */
  int64_t addressCount;
};

#endif
