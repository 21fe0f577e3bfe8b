// RUN: dpex-opt %s --keep-on-device --schedule-for-gpu=group-size=32 | FileCheck %s

// CHECK-LABEL: @sum
// CHECK: kernel.launch "sum_0" {{.*}} groupSize = 32
// CHECK: kernel.local_id
// CHECK: array.map({{.*}} attributes {ordered}
// CHECK: scf.for
// CHECK: kernel.exchange
// CHECK: kernel.launch "sum_0_total"
// CHECK: kernel.exchange
// CHECK: %[[TOTAL:.*]] = array.load %{{.*}}[] : <0, f64>
// CHECK-NEXT: return %[[TOTAL]]
func.func @sum(%a: !array.buffer, %n: index, %zero: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %sum = array.map(%n) identities(%zero : f64) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    array.yield %x : f64
  } combine {
  ^bb0(%l: f64, %r: f64):
    %s = arith.addf %l, %r : f64
    array.yield %s : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @rows
// CHECK: scf.if
// CHECK: kernel.launch "rows_0_rows"
// CHECK: kernel.barrier
// CHECK: array.store
// CHECK: kernel.barrier
// CHECK: } else {
// CHECK: kernel.launch "rows_0"
// CHECK-NOT: kernel.barrier
func.func @rows(%a: !array.buffer, %n: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n) {
  ^bb0(%i: index):
    array.map(%n) {
    ^bb0(%j: index):
      array.store %x, %A[%i, %j] : <2, f64>
      array.yield
    }
    array.yield
  }
  return
}
