// RUN: dpex-opt %s --expand-math | FileCheck %s

// CHECK-LABEL: @only_in_maps
// CHECK: kernel.math "log"
// CHECK: array.map
// CHECK-NOT: kernel.math "{{exp|log|erf}}"
// CHECK: kernel.math "sin"
func.func @only_in_maps(%view: !array.view<1, f32>, %n: index, %x: f32) {
  %serial = kernel.math "log"(%x) : f32
  array.map(%n) {
  ^bb0(%i: index):
    %0 = kernel.math "exp"(%serial) : f32
    %1 = kernel.math "log"(%0) : f32
    %2 = kernel.math "erf"(%1) : f32
    %3 = kernel.math "sin"(%2) : f32
    array.store %3, %view[%i] : <1, f32>
    array.yield
  }
  return
}
