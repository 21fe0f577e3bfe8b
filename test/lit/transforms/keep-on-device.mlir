// RUN: dpex-opt %s --keep-on-device | FileCheck %s

// CHECK-LABEL: @stays_on_the_device
// CHECK: %[[CELL:.*]] = array.alloc f64[]
// CHECK: kernel.launch "stays_on_the_device_serial_0"
// CHECK: array.load %arg0
// CHECK-NEXT: arith.negf
// CHECK-NEXT: array.store
// CHECK: %[[VIEW:.*]] = array.view %[[CELL]]
// CHECK-NEXT: array.map
// CHECK-NEXT: ^bb0
// CHECK-NEXT: array.load %[[VIEW]]
func.func @stays_on_the_device(%A: !array.view<1, f64>, %n: index) {
  %x = array.load %A[%n] : <1, f64>
  %y = arith.negf %x : f64
  array.map(%n) {
  ^bb0(%i: index):
    array.store %y, %A[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @sizes_a_map
// CHECK-NOT: kernel.launch
// CHECK: %[[SIZE:.*]] = array.load %arg0
// CHECK: array.map(%[[SIZE]])
func.func @sizes_a_map(%A: !array.view<1, index>, %n: index) {
  %size = array.load %A[%n] : <1, index>
  array.map(%size) {
  ^bb0(%i: index):
    array.store %size, %A[%i] : <1, index>
    array.yield
  }
  return
}

// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (!array.buffer)
func.func @carried(%A: !array.view<1, f64>, %n: index, %first: f64) {
  %last = scf.for %t = %n to %n step %n iter_args(%x = %first) -> f64 {
    array.map(%n) {
    ^bb0(%i: index):
      array.store %x, %A[%i] : <1, f64>
      array.yield
    }
    %next = array.load %A[%t] : <1, f64>
    scf.yield %next : f64
  }
  return
}
