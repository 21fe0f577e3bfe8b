// RUN: dpex-opt %s --keep-on-device --schedule-for-gpu=group-size=32 | FileCheck %s
// RUN: dpex-opt %s --keep-on-device --schedule-for-gpu=shuffles=true | FileCheck %s --check-prefix=SHUFFLES

// SHUFFLES: kernel.sub_group_size
// SHUFFLES: kernel.shuffle
// SHUFFLES: } else {
// SHUFFLES: kernel.exchange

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
// CHECK: array.store {{.*}} {dpex.narrow}
// CHECK: kernel.barrier
// CHECK: array.load
// CHECK-NOT: kernel.barrier
// CHECK: kernel.launch "rows_0"
// CHECK-NOT: dpex.narrow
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
    %first = array.load %A[%i, %c0] : <2, f64>
    array.yield
  }
  return
}

// Sums that each item keeps to itself need no local memory, and no barrier.
// CHECK-LABEL: @groups
// CHECK: kernel.launch "groups_0_groups" {{.*}} groupSize = 8
// CHECK: kernel.reserve 8 of f64 {shared}
// CHECK: kernel.reserve 1 of f64{{$}}
// CHECK: kernel.scratch
// CHECK: array.store
// CHECK-NOT: kernel.barrier
// CHECK: array.store
// CHECK: kernel.barrier
// CHECK: array.load
// CHECK: kernel.barrier
func.func @groups(%n: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  array.map(%n) attributes {group_size = 8 : i64} {
  ^bb0(%g: index):
    %tile = array.alloc f64[%c8] {local}
    %sums = array.alloc f64[%c8] {local}
    %long = array.alloc f64[%n] {local}
    %T = array.view %tile[%c0] sizes(%c8) strides(%c1) : <1, f64>
    %S = array.view %sums[%c0] sizes(%c8) strides(%c1) : <1, f64>
    %L = array.view %long[%c0] sizes(%n) strides(%c1) : <1, f64>
    array.map(%c8) {
    ^bb0(%i: index):
      array.store %x, %S[%i] : <1, f64>
      array.yield
    }
    array.map(%c8) {
    ^bb0(%i: index):
      %sum = array.load %S[%i] : <1, f64>
      array.store %sum, %T[%i] : <1, f64>
      array.yield
    }
    array.map(%n) {
    ^bb0(%i: index):
      %first = array.load %T[%c0] : <1, f64>
      array.store %first, %L[%i] : <1, f64>
      array.yield
    }
    array.yield
  }
  return
}
