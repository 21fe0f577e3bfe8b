// RUN: dpex-opt %s --count-references | FileCheck %s

// CHECK-LABEL: @after_the_last_use
// CHECK: %[[T:.*]] = array.alloc
// CHECK: array.store
// CHECK-NEXT: kernel.release %[[T]]
// CHECK-NEXT: kernel.wait
func.func @after_the_last_use(%raw: index, %x: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.store %x, %T[%c0] : <1, f64>
  kernel.wait
  return
}

// CHECK-LABEL: @returned
// CHECK: %[[T:.*]] = array.alloc
// CHECK-DAG: kernel.retain %arg0
// CHECK-DAG: kernel.retain %[[T]]
// CHECK-NEXT: return
func.func @returned(%a: !array.buffer, %m: index) -> (!array.buffer, !array.buffer, !array.buffer) {
  %t = array.alloc f64[%m]
  return %a, %t, %t : !array.buffer, !array.buffer, !array.buffer
}

// CHECK-LABEL: @replaced_in_a_loop
// CHECK: kernel.retain %arg0
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %arg0)
// CHECK-NEXT: kernel.release %[[OLD]]
// CHECK-NEXT: array.alloc
// CHECK-NEXT: scf.yield
// CHECK: kernel.release %[[LAST]]
func.func @replaced_in_a_loop(%a: !array.buffer, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %m step %c1 iter_args(%old = %a) -> !array.buffer {
    %new = array.alloc f64[%m]
    scf.yield %new : !array.buffer
  }
  return
}
