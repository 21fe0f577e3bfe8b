// RUN: dpex-opt %s --arrange-axes | FileCheck %s

// CHECK-LABEL: @contiguous
// CHECK: %[[SIZE:.*]] = arith.muli
// CHECK: array.map(%[[SIZE]]) {
func.func @contiguous(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n, %n) {
  ^bb0(%i: index, %j: index):
    array.store %x, %A[%i, %j] : <2, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @part_of_each_column
// CHECK: array.map(%{{.*}}, %arg3) {
// CHECK-NEXT: ^bb0(%[[OUTER:.*]]: index, %[[INNER:.*]]: index)
// CHECK-NEXT: [%[[OUTER]], %[[INNER]]]
func.func @part_of_each_column(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%m, %n) {
  ^bb0(%i: index, %j: index):
    array.store %x, %A[%j, %i] : <2, f64>
    array.yield
  }
  return
}
