// RUN: dpex-opt %s --tile-steps | FileCheck %s

// Rounds, then bands and wedges, then the steps of a round.
// CHECK-LABEL: @neighbours
// CHECK: scf.if
// CHECK-COUNT-2: scf.for
// CHECK: array.map({{.*}}) attributes {dpex.large}
// CHECK: scf.for
// CHECK-COUNT-2: array.map
// CHECK: } else {
func.func @neighbours(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1},
                      %n: index, %m: index, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  scf.for %t = %c0 to %steps step %c1 {
    array.map(%m) {
    ^bb0(%i: index):
      %next = arith.addi %i, %c1 : index
      %x = array.load %A[%next] : <1, f64>
      array.store %x, %B[%i] : <1, f64>
      array.yield
    }
    array.map(%m) {
    ^bb0(%i: index):
      %x = array.load %B[%i] : <1, f64>
      array.store %x, %A[%i] : <1, f64>
      array.yield
    }
  }
  return
}

// The reach is not a constant.
// CHECK-LABEL: @far
// CHECK-NOT: scf.if
func.func @far(%a: !array.buffer, %n: index, %m: index, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  scf.for %t = %c0 to %steps step %c1 {
    array.map(%m) {
    ^bb0(%i: index):
      %other = arith.addi %i, %m : index
      %x = array.load %A[%other] : <1, f64>
      array.store %x, %A[%i] : <1, f64>
      array.yield
    }
  }
  return
}
