// RUN: dpex-opt %s --parallelize-loops | FileCheck %s

// The second loop reads what its last iteration wrote.
// CHECK-LABEL: @rows
// CHECK: array.map
// CHECK-NOT: scf.for
// CHECK: array.map
// CHECK: array.index
// CHECK: scf.for
// CHECK-NOT: array.map
func.func @rows(%a: !array.buffer, %n: index, %m: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n) {
  ^bb0(%i: index):
    scf.for %j = %c0 to %m step %c1 {
      %k = array.index %j, %n axis 1
      array.store %x, %A[%i, %k] : <2, f64>
    }
    scf.for %j = %c1 to %n step %c1 {
      %before = arith.subi %j, %c1 : index
      %y = array.load %A[%i, %before] : <2, f64>
      array.store %y, %A[%i, %j] : <2, f64>
    }
    array.yield
  }
  return
}

// A negative index wraps, so two iterations may write one element.
// CHECK-LABEL: @wraps
// CHECK: scf.for
func.func @wraps(%a: !array.buffer, %n: index, %first: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n) {
  ^bb0(%i: index):
    scf.for %j = %first to %n step %c1 {
      %k = array.index %j, %n axis 1
      array.store %x, %A[%i, %k] : <2, f64>
    }
    array.yield
  }
  return
}
