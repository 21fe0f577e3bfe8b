// Each op prints as it parses.
// RUN: dpex-opt %s | dpex-opt | FileCheck %s

// CHECK-LABEL: @memory
func.func @memory(%n: index, %i: index) {
  // CHECK: %[[BUFFER:.*]] = array.alloc complex<f32>[%arg0, %arg0]
  %buffer = array.alloc complex<f32>[%n, %n]
  // CHECK: %[[VIEW:.*]] = array.view %[[BUFFER]][%arg1] sizes(%arg0) strides(%arg1) : <1, complex<f32>>
  %view = array.view %buffer[%i] sizes(%n) strides(%i) : <1, complex<f32>>
  // CHECK: %[[X:.*]] = array.load %[[VIEW]][%arg1] : <1, complex<f32>>
  %x = array.load %view[%i] : <1, complex<f32>>
  // CHECK: array.store %[[X]], %[[VIEW]][%arg0] : <1, complex<f32>>
  array.store %x, %view[%n] : <1, complex<f32>>
  // CHECK: array.call "routine" text "L" (%[[VIEW]], %arg0) : !array.view<1, complex<f32>>, index
  %info = array.call "routine" text "L" (%view, %n) : !array.view<1, complex<f32>>, index
  return
}

// CHECK-LABEL: @indices
func.func @indices(%i: index, %n: index, %m: index) {
  // CHECK: array.index %arg0, %arg1 axis 2 {unchecked}
  %0 = array.index %i, %n axis 2 {unchecked}
  // CHECK: array.stretch %arg0, %arg1 to %arg2
  %1 = array.stretch %i, %n to %m
  // CHECK: array.extent %arg1
  %2 = array.extent %n
  return
}

// CHECK-LABEL: @loops
func.func @loops(%view: !array.view<1, i64>, %n: index, %zero: i64) {
  // CHECK: array.map(%arg1, %arg1) identities(%arg2 : i64) attributes {prange} {
  %sum = array.map(%n, %n) identities(%zero : i64) attributes {prange} {
  ^bb0(%i: index, %j: index):
    // CHECK: array.update %arg0[%{{.*}}] : <1, i64> {
    array.update %view[%i] : <1, i64> {
    ^bb0(%old: i64):
      array.yield %old : i64
    }
    array.yield %zero : i64
  // CHECK: } combine {
  } combine {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    array.yield %c : i64
  }
  return
}
