// RUN: dpex-opt %s --split-reductions | FileCheck %s

// CHECK-LABEL: @columns
// CHECK: %[[PARTS:.*]] = arith.minsi
// CHECK: scf.if
// CHECK:   %[[BUFFER:.*]] = array.alloc f64
// CHECK:   %[[PARTIALS:.*]] = array.view %[[BUFFER]]
// CHECK:   array.map(%[[PARTS]], %arg3) {
// CHECK:     array.store %{{.*}}, %[[PARTIALS]]
// CHECK:   array.map(%arg3) {
// CHECK:     array.map(%[[PARTS]]) identities
// CHECK:       array.load %[[PARTIALS]]
// CHECK: } else {
// CHECK:   array.map(%arg2) identities
func.func @columns(%a: !array.buffer, %b: !array.buffer, %m: index, %n: index, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%m, %n) strides(%n, %c1) : <2, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%j: index):
    %sum = array.map(%m) identities(%zero : f64) {
    ^bb0(%i: index):
      %x = array.load %A[%i, %j] : <2, f64>
      array.yield %x : f64
    } combine {
    ^bb0(%l: f64, %r: f64):
      %s = arith.addf %l, %r : f64
      array.yield %s : f64
    }
    array.store %sum, %B[%j] : <1, f64>
    array.yield
  }
  return
}
