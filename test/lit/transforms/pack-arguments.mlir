// RUN: dpex-opt %s --pack-arguments=max-arguments=2 | FileCheck %s

// CHECK-LABEL: @too_many
// CHECK: %[[BUFFER:.*]] = array.alloc i64
// CHECK: %[[BASE:.*]] = kernel.address %[[BUFFER]]
// CHECK: kernel.wait
// CHECK: kernel.store %arg2, %[[BASE]]
// CHECK: kernel.launch
// CHECK: %[[X:.*]] = kernel.load %[[BASE]]{{.*}} : f32
// CHECK: %[[N:.*]] = kernel.load %[[BASE]]{{.*}} : index
// CHECK: kernel.store %[[X]], %arg0[%[[N]]]
// CHECK: kernel.release %[[BUFFER]]
func.func @too_many(%out: !kernel.ptr, %n: index, %x: f32) {
  kernel.launch "k" groups(%n) {
  ^bb0(%group: index):
    kernel.store %x, %out[%n] : f32
  }
  return
}

// CHECK-LABEL: @few
// CHECK-NOT: array.alloc
func.func @few(%out: !kernel.ptr, %n: index, %x: f32) {
  kernel.launch "k" groups(%n) {
  ^bb0(%group: index):
    kernel.store %x, %out[%group] : f32
  }
  return
}
