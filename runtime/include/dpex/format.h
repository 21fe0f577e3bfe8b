/* What a module that dpexc built holds. docs/module-format.md describes it, and it is a promise:
 * every later runtime opens every earlier format. */
#ifndef DPEX_FORMAT_H
#define DPEX_FORMAT_H

#include <stdint.h>

#define DPEX_FORMAT_VERSION 1

/* An ELF note, which tells a module from other files before any of it is loaded. It holds a
 * DpexNote, DpexChecksums, and then the name of a function that returns the DpexLibrary. */
#define DPEX_NOTE_OWNER "dpex"
#define DPEX_NOTE_TYPE 1

typedef struct DpexNote {
  uint32_t formatVersion;
  uint32_t abiVersion;
} DpexNote;

/* All is zero where another linker made the file. The first three are addresses. */
typedef struct DpexChecksums {
  uint64_t tablesStart, contentsStart, contentsEnd;
  uint64_t contents; /* of the code, the data and the manifest */
  uint64_t linkage;  /* of the segments' headers, and of all else that is loaded after the note */
} DpexChecksums;

/* Only `versions` is sure to stay where it is in a later format. */
struct DpexLibrary {
  DpexNote versions;
  const char *manifest;
  const void *const *addresses; /* of artifacts and constants, which the manifest names by index */
  int64_t addressCount;
};

#endif
