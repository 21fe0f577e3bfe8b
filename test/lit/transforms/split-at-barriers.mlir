// RUN: dpex-opt %s --split-at-barriers --split-input-file --verify-diagnostics | FileCheck %s

// What is loaded is kept in an array, and arithmetic on the item's number is done again.
// CHECK-LABEL: @keeps
// CHECK: %[[BUFFER:.*]] = array.alloc f64[%arg1]
// CHECK: %[[KEPT:.*]] = array.view %[[BUFFER]]
// CHECK: array.map(%arg1) {
// CHECK:   arith.addi
// CHECK:   %[[X:.*]] = array.load
// CHECK:   array.store %[[X]], %[[KEPT]]
// CHECK: %[[FIRST:.*]] = array.load
// CHECK: array.map(%arg1) {
// CHECK:   %[[AGAIN:.*]] = array.load %[[KEPT]]
// CHECK:   arith.addf %[[AGAIN]], %[[FIRST]]
// CHECK:   arith.addi
// CHECK-NOT: kernel.collective
func.func @keeps(%a: !array.buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) attributes {items} {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    %x = array.load %A[%next] : <1, f64>
    %first = kernel.collective {
      %y = array.load %A[%c0] : <1, f64>
      kernel.yield %y : f64
    } : f64
    %sum = arith.addf %x, %first : f64
    array.store %sum, %A[%next] : <1, f64>
    array.yield
  }
  return
}

// -----

// Only a count that may differ between items is checked.
// CHECK-LABEL: @diverges
// CHECK-NOT: kernel.check
// CHECK: scf.for
// CHECK: kernel.check {{.*}} "RuntimeError", "only some items of a work-group reach a barrier"
// CHECK: scf.for
func.func @diverges(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  array.map(%n) attributes {items} {
  ^bb0(%i: index):
    scf.for %k = %c0 to %n step %c1 {
      kernel.collective { kernel.yield }
    }
    scf.for %k = %c0 to %i step %c1 {
      kernel.collective { kernel.yield }
    }
    array.yield
  }
  return
}

// -----

func.func @rebinds(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  array.map(%n) attributes {items} {
  ^bb0(%i: index):
    // expected-error @below {{must have one size for all items}}
    %own = array.alloc index[%i]
    %A = array.view %own[%c0] sizes(%i) strides(%c1) : <1, index>
    kernel.collective { kernel.yield }
    array.store %i, %A[%c0] : <1, index>
    array.yield
  }
  return
}
