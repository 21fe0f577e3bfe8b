// RUN: dpex-opt %s --simplify-indices | FileCheck %s

// CHECK-LABEL: @stencil
// CHECK: ^bb0(%[[I:.*]]: index)
// CHECK: %[[J:.*]] = arith.addi %[[I]], %c2
// CHECK-NOT: array.index
// CHECK: array.store %{{.*}}[%[[J]]]
func.func @stencil(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %inner = arith.subi %n, %c2 : index
  %size = arith.maxsi %inner, %c0 : index
  array.map(%size) {
  ^bb0(%i: index):
    %j = arith.addi %i, %c2 : index
    %k = array.index %j, %n axis 0
    array.store %x, %A[%k] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @one_past_the_end
// CHECK: array.index
func.func @one_past_the_end(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %j = arith.addi %i, %c1 : index
    %k = array.index %j, %n axis 0
    array.store %x, %A[%k] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @learns_from_checks
// CHECK: kernel.check
// CHECK: %[[TRUE:.*]] = arith.constant true
// CHECK: return %arg0, %[[TRUE]]
func.func @learns_from_checks(%i: index, %m: index, %k: index) -> (index, i1) {
  %same = arith.cmpi eq, %m, %k : index
  kernel.check %same, "ValueError", ""()
  %j = array.stretch %i, %m to %k
  %again = arith.cmpi sle, %k, %m : index
  return %j, %again : index, i1
}

// CHECK-LABEL: @natural_division
// CHECK: arith.divui
// CHECK: arith.remsi
func.func @natural_division(%raw: index, %k: index) -> (index, index) {
  %c2 = arith.constant 2 : index
  %n = array.extent %raw
  %q = arith.divsi %n, %c2 : index
  %r = arith.remsi %k, %c2 : index
  return %q, %r : index, index
}

// CHECK-LABEL: @numpy_integers_wrap
// CHECK: arith.cmpi sgt
func.func @numpy_integers_wrap(%x: i64) -> i1 {
  %one = arith.constant 1 : i64
  %next = arith.addi %x, %one : i64
  %grows = arith.cmpi sgt, %next, %x : i64
  return %grows : i1
}
