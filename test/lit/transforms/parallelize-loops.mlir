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

// With its indices assumed in range, the loop is a map. The general version keeps its checks.
// CHECK-LABEL: @outermost
// CHECK: scf.if
// CHECK-NOT: array.index
// CHECK: array.map({{.*}}) identities
// CHECK: } else {
// CHECK: scf.for
// CHECK: array.index
func.func @outermost(%a: !array.buffer, %n: index, %m: index, %start: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, i64>
  %total = scf.for %i = %c0 to %m step %c1 iter_args(%sum = %start) -> i64 {
    %k = array.index %i, %n axis 0
    %x = array.load %A[%k] : <1, i64>
    %next = arith.addi %sum, %x : i64
    scf.yield %next : i64
  }
  return %total : i64
}

// The element stays in a register, and the order of a sum of floats is kept.
// CHECK-LABEL: @accumulates
// CHECK: array.load
// CHECK: scf.for {{.*}} iter_args
// CHECK-NOT: array.store
// CHECK: scf.yield
// CHECK: array.store
func.func @accumulates(%a: !array.buffer, %n: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  scf.for %i = %c0 to %n step %c1 {
    %old = array.load %A[%c0] : <1, f64>
    %new = arith.addf %old, %x : f64
    array.store %new, %A[%c0] : <1, f64>
  }
  return
}

// Rows are independent, so blocks of them take the loop inside.
// CHECK-LABEL: @sweeps
// CHECK: array.map
// CHECK: scf.for
// CHECK: array.map
// CHECK: } else {
func.func @sweeps(%a: !array.buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  scf.for %j = %c1 to %n step %c1 {
    %before = arith.subi %j, %c1 : index
    array.map(%n) {
    ^bb0(%i: index):
      %y = array.load %A[%i, %before] : <2, f64>
      array.store %y, %A[%i, %j] : <2, f64>
      array.yield
    }
  }
  return
}
