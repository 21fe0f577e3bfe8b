/* Streaming loops in the machine's widest vectors, on all its cores. The caller tries each way to
 * run one, and times the fastest. Arrays are aligned to 64 bytes, and hold whole blocks. */

#include <immintrin.h>
#include <stdint.h>

#ifdef __AVX512F__
typedef __m512d Vector;
#define STREAM _mm512_stream_pd
#elif defined(__AVX__)
typedef __m256d Vector;
#define STREAM _mm256_stream_pd
#else
typedef __m128d Vector;
#define STREAM _mm_stream_pd
#endif

enum { LANES = sizeof(Vector) / sizeof(double), BLOCK = 4 /* vectors */ };
enum Program { SCALE, MULTIPLY_ADD, SUM, DOT };

typedef struct {
  int64_t size;
  const Vector *a, *b, *c;
  Vector *result;
  int64_t threads;
  int64_t streams;  /* how many places in its share a thread walks at once */
  int64_t bypasses; /* whether stores go past the caches */
} Work;

static inline __attribute__((always_inline)) void runBlock(enum Program program, Work work,
                                                           int64_t block, Vector sums[BLOCK]) {
  for (int k = 0; k < BLOCK; ++k) {
    int64_t i = (block * BLOCK) + k;
    if (program == SUM || program == DOT) {
      Vector term = work.a[i];
      if (program == DOT)
        term *= work.b[i];
      sums[k] += term;
      continue;
    }
    Vector value = program == SCALE ? work.a[i] * 2 : (work.a[i] * work.b[i]) + work.c[i];
    if (work.bypasses)
      STREAM((double *)&work.result[i], value);
    else
      work.result[i] = value;
  }
}

static inline __attribute__((always_inline)) double runShare(enum Program program, Work work,
                                                             int64_t thread) {
  int64_t blocks = work.size / LANES / BLOCK;
  int64_t first = blocks * thread / work.threads;
  int64_t end = blocks * (thread + 1) / work.threads;
  int64_t length = (end - first) / work.streams;
  Vector sums[BLOCK] = {0};
  for (int64_t step = 0; step < length; ++step)
    for (int64_t stream = 0; stream < work.streams; ++stream)
      runBlock(program, work, first + (stream * length) + step, sums);
  for (int64_t block = first + (work.streams * length); block < end; ++block)
    runBlock(program, work, block, sums);
  _mm_sfence();

  double total = 0;
  for (int k = 0; k < BLOCK; ++k)
    for (int lane = 0; lane < LANES; ++lane)
      total += sums[k][lane];
  return total;
}

/* Gives the sum, if the program makes one. */
double run(enum Program program, const Work *work) {
  double total = 0;
#pragma omp parallel for num_threads(work->threads) reduction(+ : total)
  for (int64_t thread = 0; thread < work->threads; ++thread)
    switch (program) {
    case SCALE:
      runShare(SCALE, *work, thread);
      break;
    case MULTIPLY_ADD:
      runShare(MULTIPLY_ADD, *work, thread);
      break;
    case SUM:
      total += runShare(SUM, *work, thread);
      break;
    case DOT:
      total += runShare(DOT, *work, thread);
      break;
    }
  return total;
}
