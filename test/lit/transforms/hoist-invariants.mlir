// RUN: dpex-opt %s --hoist-invariants | FileCheck %s

// CHECK-LABEL: @only_what_is_safe
// CHECK: kernel.math "exp"
// CHECK: array.map
// CHECK: arith.divsi
// CHECK: array.load
func.func @only_what_is_safe(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %x: f64, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %y = kernel.math "exp"(%x) : f64
    %q = arith.divsi %n, %k : index
    %z = array.load %A[%q] : <1, f64>
    %w = arith.addf %y, %z : f64
    array.store %w, %B[%i] : <1, f64>
    array.yield
  }
  return
}
