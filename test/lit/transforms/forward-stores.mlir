// RUN: dpex-opt %s --forward-stores | FileCheck %s

// CHECK-LABEL: @temporary
// CHECK-NOT: array.alloc
// CHECK-NOT: array.store
// CHECK: return %arg1
func.func @temporary(%raw: index, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.store %x, %T[%c0] : <1, f64>
  %y = array.load %T[%c0] : <1, f64>
  return %y : f64
}

// CHECK-LABEL: @overwritten
// CHECK-NOT: array.store %arg2
// CHECK: array.store %arg3
func.func @overwritten(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64, %y: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.store %x, %A[%c0] : <1, f64>
  array.store %y, %A[%c0] : <1, f64>
  return
}

// CHECK-LABEL: @maybe_the_same_element
// CHECK-COUNT-2: array.store
// CHECK: %[[X:.*]] = array.load
// CHECK: return %[[X]]
func.func @maybe_the_same_element(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64, %y: f64, %k: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.store %x, %A[%c0] : <1, f64>
  array.store %y, %A[%k] : <1, f64>
  %z = array.load %A[%c0] : <1, f64>
  return %z : f64
}

// CHECK-LABEL: @seen_before_it_is_overwritten
// CHECK: array.store %arg2
// CHECK: array.load
// CHECK: array.store
func.func @seen_before_it_is_overwritten(%a: !array.buffer {array.alias = 0}, %raw: index, %x: f64, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.store %x, %A[%c0] : <1, f64>
  %z = array.load %A[%k] : <1, f64>
  array.store %z, %A[%c0] : <1, f64>
  return
}
