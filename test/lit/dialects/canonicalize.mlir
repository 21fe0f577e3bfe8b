// RUN: dpex-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @axis_of_size_one
// CHECK: array.map(%arg1) {
// CHECK-NEXT: ^bb0(%[[J:.*]]: index):
// CHECK-NEXT: array.store %arg2, %arg0[%c0, %[[J]]]
func.func @axis_of_size_one(%view: !array.view<2, f64>, %n: index, %x: f64) {
  %c1 = arith.constant 1 : index
  array.map(%c1, %n) {
  ^bb0(%i: index, %j: index):
    array.store %x, %view[%i, %j] : <2, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @no_axes_and_no_points
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %arg0, %arg1
// CHECK-NEXT: return %[[SUM]], %arg0
func.func @no_axes_and_no_points(%zero: f64, %x: f64) -> (f64, f64) {
  %once = array.map() identities(%zero : f64) {
    array.yield %x : f64
  } combine {
  ^bb0(%a: f64, %b: f64):
    %c = arith.addf %a, %b : f64
    array.yield %c : f64
  }
  %c0 = arith.constant 0 : index
  %never = array.map(%c0) identities(%zero : f64) {
  ^bb0(%i: index):
    array.yield %x : f64
  } combine {
  ^bb0(%a: f64, %b: f64):
    array.yield %a : f64
  }
  return %once, %never : f64, f64
}

// CHECK-LABEL: @indices
// CHECK: return %arg0, %c0, %arg0, %c5
func.func @indices(%i: index, %n: index) -> (index, index, index, index) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %same = array.stretch %i, %n to %n
  %single = array.stretch %i, %c1 to %n
  %several = array.stretch %i, %c5 to %n
  %extent = array.extent %c5
  return %same, %single, %several, %extent : index, index, index, index
}

// CHECK-LABEL: @nothing_to_do
// CHECK-NEXT: return %arg0
func.func @nothing_to_do(%base: !kernel.ptr, %n: index) -> !kernel.ptr {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  kernel.check %true, "ValueError", "never"()
  %unused = array.alloc f64[%n]
  %same = kernel.advance %base, %c0
  return %same : !kernel.ptr
}
