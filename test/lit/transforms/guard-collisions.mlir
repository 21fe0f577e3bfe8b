// RUN: dpex-opt %s --guard-collisions | FileCheck %s

// CHECK-LABEL: @own_element
// CHECK-NOT: array.update
// CHECK-NOT: ordered
func.func @own_element(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %old = array.load %A[%i] : <1, f64>
    %new = arith.addf %old, %x : f64
    array.store %new, %A[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @shared_element
// CHECK: array.update
// CHECK-NEXT: ^bb0(%[[OLD:.*]]: f64)
// CHECK-NEXT: arith.addf %[[OLD]]
// CHECK-NOT: array.store
func.func @shared_element(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %k = arith.divui %i, %c2 : index
    %old = array.load %A[%k] : <1, f64>
    %new = arith.addf %old, %x : f64
    array.store %new, %A[%k] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @old_value_is_seen
// CHECK: array.map({{.*}}) attributes {dpex.reason = "iterations may read and write the same element", ordered
// CHECK-NOT: array.update
func.func @old_value_is_seen(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %k = arith.divui %i, %c2 : index
    %old = array.load %A[%k] : <1, f64>
    %new = arith.addf %old, %x : f64
    array.store %new, %A[%k] : <1, f64>
    array.store %old, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @private_scratch
// CHECK-NOT: array.update
// CHECK-NOT: ordered
func.func @private_scratch(%raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %t = array.alloc f64[%c1]
    %T = array.view %t[%c0] sizes(%c1) strides(%c1) : <1, f64>
    %old = array.load %T[%c0] : <1, f64>
    %new = arith.addf %old, %x : f64
    array.store %new, %T[%c0] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @extreme_under_a_branch
// CHECK-NOT: ordered
// CHECK: array.update
// CHECK-NEXT: ^bb0(%[[OLD:.*]]: f64)
// CHECK-NEXT: arith.cmpf ogt, %[[X:.*]], %[[OLD]]
// CHECK-NEXT: arith.select %{{.*}}, %[[X]], %[[OLD]]
// CHECK-NOT: scf.if
func.func @extreme_under_a_branch(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %K = array.view %b[%c0] sizes(%n) strides(%c1) : <1, i64>
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %key = array.load %K[%i] : <1, i64>
    %wide = arith.index_cast %key : i64 to index
    %k = array.index %wide, %n axis 0
    %old = array.load %A[%k] : <1, f64>
    %greater = arith.cmpf ogt, %x, %old : f64
    scf.if %greater {
      %key2 = array.load %K[%i] : <1, i64>
      %wide2 = arith.index_cast %key2 : i64 to index
      %k2 = array.index %wide2, %n axis 0
      array.store %x, %A[%k2] : <1, f64>
    }
    array.yield
  }
  return
}

// CHECK-LABEL: @first_store_wins
// CHECK: ordered
// CHECK-NOT: array.update
func.func @first_store_wins(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) attributes {prange} {
  ^bb0(%i: index):
    %old = array.load %A[%c0] : <1, f64>
    %unset = arith.cmpf ole, %old, %zero : f64
    scf.if %unset {
      array.store %x, %A[%c0] : <1, f64>
    }
    array.yield
  }
  return
}
