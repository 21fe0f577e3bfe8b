/* Usage: caller MODULE DEVICE. Calls model.py's functions, and stops at the first surprise. */

#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      printf("line %d: %s (%s)\n", __LINE__, #condition, dpex_error_message());                    \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

static const DLDataType float64 = {kDLFloat, 64, 1}, int64 = {kDLInt, 64, 1};

static DLTensor onHost(void *data, DLDataType dtype, int32_t ndim, int64_t *shape) {
  DLTensor tensor = {data, {kDLCPU, 0}, ndim, dtype, shape, NULL, 0};
  return tensor;
}

static double at(const DLManagedTensor *vector, int64_t index) {
  return ((const double *)vector->dl_tensor.data)[index * vector->dl_tensor.strides[0]];
}

static void overlappingViews(void) {
  double x[] = {0, 1, 4, 9, 16}, total = 0;
  int64_t five = 5, backwards = -1;
  DLTensor u = onHost(x, float64, 1, &five), out = u;
  out.strides = &backwards;
  out.byte_offset = 4 * sizeof(double);
  EXPECT(model_smooth(&u, &out, &total) == DPEX_OK);
  EXPECT(x[1] == 10 && x[2] == 5 && x[3] == 2 && total == 33);
  EXPECT(model_smooth(&u, &u, NULL) == DPEX_OK);
}

static void results(void) {
  double x[] = {5, 1, 2, 3}, sum = 0, low = 0, high = 0;
  int64_t four = 4, three = 0;
  DLTensor tensor = onHost(x, float64, 1, &four);
  DLManagedTensor *whole, *part, *doubled, *again;
  DpexComplex128 z = {1, 2};
  bool present = false;
  EXPECT(model_report(&tensor, 1, 3, z, true, &whole, &part, &doubled, &again, &three, &z, &present,
                      &sum, &low, &high) == DPEX_OK);
  EXPECT(whole->dl_tensor.data == x && part->dl_tensor.data == x + 1);
  EXPECT(three == 3 && z.real == -3 && z.imag == 4 && present && sum == 6 && low == 1 && high == 5);
  doubled->deleter(doubled);
  EXPECT(again->dl_tensor.shape[0] == 2 && at(again, 1) == 4);
  again->deleter(again);
  part->deleter(part);
  whole->deleter(whole);
}

static void linearAlgebra(void) {
  double a[] = {2, 0, 0, 4}, b[] = {2, 2};
  int64_t shape[] = {2, 2};
  DLTensor matrix = onHost(a, float64, 2, shape), vector = onHost(b, float64, 1, shape);
  DLManagedTensor *x = NULL;
  EXPECT(model_solve(&matrix, &vector, &x) == DPEX_OK && at(x, 0) == 1 && at(x, 1) == 0.5);
  x->deleter(x);
  a[0] = 0;
  x = NULL;
  EXPECT(model_solve(&matrix, &vector, &x) == DPEX_RAISED && x == NULL);
  EXPECT(strcmp(dpex_error_class(), "LinAlgError") == 0);
}

static void errors(const char *path) {
  int64_t x[] = {7, 8}, two = 2, picked = 0, index = 1;
  DLTensor integers = onHost(x, int64, 1, &two), floats = onHost(x, float64, 1, &two);
  const void *arguments[2];
  void *outputs[1];
  const DpexLibrary *opened = NULL;
  EXPECT(model_pick(&integers, 2, &picked) == DPEX_RAISED);
  EXPECT(strstr(dpex_error_message(), "IndexError: index 2 is out of bounds") != NULL);
  EXPECT(model_pick(&floats, 0, &picked) == DPEX_BAD_ARGUMENT);
  EXPECT(strstr(dpex_error_message(), "float64[::1], which does not fit pick(int64[:]") != NULL);
  EXPECT(model_pick(NULL, 0, &picked) == DPEX_BAD_ARGUMENT);

  arguments[0] = &integers;
  arguments[1] = &index;
  outputs[0] = &picked;
  EXPECT(dpex_open("no such file", &opened) == DPEX_BAD_MODULE);
  EXPECT(dpex_open(path, &opened) == DPEX_OK);
  EXPECT(dpex_call(opened, "pick(int8[:]) -> ()", arguments, outputs) == DPEX_BAD_MODULE);
  EXPECT(dpex_call(opened, "pick(int64[:], int64) -> (int64)", arguments, outputs) == DPEX_OK);
  EXPECT(picked == 8);
}

static void onDevice(const char *spec) {
  double x[] = {0, 1, 2, 3, 4, 5}, product[4];
  int64_t shape[] = {2, 3}, square[] = {2, 2}, byColumns[] = {1, 2}, k[] = {0, 1, 2, 3}, four = 4;
  DLTensor from = onHost(x, float64, 2, shape), to = onHost(product, float64, 2, square);
  DLTensor integers = onHost(k, int64, 1, &four);
  DLManagedTensor *input, *output, *items;
  DLDevice device;
  EXPECT(dpex_device("no such device", &device) == DPEX_DEVICE_ERROR);
  EXPECT(dpex_device(spec, &device) == DPEX_OK);
  EXPECT(dpex_empty(device, float64, 2, shape, &input) == DPEX_OK);
  EXPECT(dpex_copy(&input->dl_tensor, &from) == DPEX_OK);
  EXPECT(model_project(&input->dl_tensor, &output, NULL) == DPEX_OK);
  to.strides = byColumns;
  EXPECT(dpex_copy(&to, &output->dl_tensor) == DPEX_OK);
  EXPECT(product[0] == 5.5 && product[1] == 14.5 && product[3] == 50.5);
  EXPECT(model_blend(&from, &from, &input->dl_tensor, NULL) == DPEX_BAD_ARGUMENT);

  EXPECT(dpex_empty(device, int64, 1, &four, &items) == DPEX_OK);
  EXPECT(dpex_copy(&items->dl_tensor, &integers) == DPEX_OK);
  EXPECT(model_mirror(4, 2, &items->dl_tensor, 2) == DPEX_OK);
  EXPECT(dpex_copy(&integers, &items->dl_tensor) == DPEX_OK && k[0] == 1 && k[3] == 2);
  items->deleter(items);
  output->deleter(output);
  input->deleter(input);
}

int main(int argc, char **argv) {
  EXPECT(argc == 3 && dpex_api_version() >= DPEX_API_VERSION);
  overlappingViews();
  results();
  linearAlgebra();
  errors(argv[1]);
  onDevice(argv[2]);
  puts("all is well");
  return 0;
}
