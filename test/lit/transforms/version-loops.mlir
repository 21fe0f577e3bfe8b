// RUN: dpex-opt %s --version-loops | FileCheck %s

// CHECK-LABEL: @bounds_check
// CHECK: arith.cmpi slt
// CHECK: scf.if
// CHECK: array.map
// CHECK-NOT: array.index
// CHECK: } else {
// CHECK: array.map({{.*}}) attributes {cold}
// CHECK: array.index
func.func @bounds_check(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%m) {
  ^bb0(%i: index):
    %k = array.index %i, %n axis 0
    array.store %x, %A[%k] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @broadcast
// CHECK: %[[WHOLE:.*]] = arith.cmpi eq
// CHECK: scf.if %[[WHOLE]]
// CHECK-NOT: array.stretch
// CHECK: } else {
// CHECK: array.stretch
func.func @broadcast(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%m) {
  ^bb0(%i: index):
    %k = array.stretch %i, %n to %m
    %x = array.load %A[%k] : <1, f64>
    array.store %x, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @always_wraps
// CHECK-NOT: scf.if
// CHECK: array.index
func.func @always_wraps(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.subi %i, %c1 : index
    %k = array.index %j, %n axis 0
    array.store %x, %A[%k] : <1, f64>
  }
  return
}
