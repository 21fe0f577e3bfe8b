// RUN: dpex-opt %s --block-columns | FileCheck %s

// CHECK-LABEL: @columns
// CHECK: array.map
// CHECK: %[[BUFFER:.*]] = array.alloc f64
// CHECK: %[[TOTALS:.*]] = array.view %[[BUFFER]]
// CHECK: array.store %arg3, %[[TOTALS]]
// CHECK: scf.for
// CHECK: array.map
// CHECK: %[[SO_FAR:.*]] = array.load %[[TOTALS]]
// CHECK: scf.for {{.*}} = %[[SO_FAR]])
// CHECK: array.store %{{.*}}, %[[TOTALS]]
// CHECK: %[[SUM:.*]] = array.load %[[TOTALS]]
// CHECK-NEXT: array.store %[[SUM]]
func.func @columns(%a: !array.buffer, %b: !array.buffer, %n: index, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%j: index):
    %sum = array.map(%n) identities(%zero : f64) {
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

// CHECK-LABEL: @rows
// CHECK-NOT: array.alloc
func.func @rows(%a: !array.buffer, %b: !array.buffer, %n: index, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%j: index):
    %sum = array.map(%n) identities(%zero : f64) {
    ^bb0(%i: index):
      %x = array.load %A[%j, %i] : <2, f64>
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
