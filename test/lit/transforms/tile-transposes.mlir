// RUN: dpex-opt %s --tile-transposes | FileCheck %s
// RUN: dpex-opt %s --tile-transposes=local-bytes=4096 | FileCheck %s --check-prefix=SMALL

// SMALL-NOT: array.alloc

// CHECK-LABEL: @transpose
// CHECK: scf.if
// CHECK: array.map({{.*}}) attributes {group_size = 0 : i64}
// CHECK:   %[[BUFFER:.*]] = array.alloc f64[%c32, %c33] {local}
// CHECK:   %[[TILE:.*]] = array.view %[[BUFFER]]
// CHECK:   ^bb0(%[[SLOW:.*]]: index, %[[FAST:.*]]: index):
// CHECK:     array.store %{{.*}}, %[[TILE]][%[[FAST]], %[[SLOW]]]
// CHECK:   ^bb0(%[[SLOW:.*]]: index, %[[FAST:.*]]: index):
// CHECK:     array.load %[[TILE]][%[[SLOW]], %[[FAST]]]
// CHECK: } else {
// CHECK-NEXT: array.map(%arg2, %arg2) {
func.func @transpose(%a: !array.buffer, %b: !array.buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  %B = array.view %b[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n, %n) {
  ^bb0(%i: index, %j: index):
    %x = array.load %A[%j, %i] : <2, f64>
    array.store %x, %B[%i, %j] : <2, f64>
    array.yield
  }
  return
}

// The load may be in range only once the check has passed.
// CHECK-LABEL: @checked
// CHECK-NOT: array.alloc
func.func @checked(%a: !array.buffer, %b: !array.buffer, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%m, %n) strides(%n, %c1) : <2, f64>
  %B = array.view %b[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n, %n) {
  ^bb0(%i: index, %j: index):
    %k = array.index %j, %m axis 0
    %x = array.load %A[%k, %i] : <2, f64>
    array.store %x, %B[%i, %j] : <2, f64>
    array.yield
  }
  return
}
