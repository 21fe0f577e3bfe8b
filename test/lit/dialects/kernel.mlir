// Each op prints as it parses.
// RUN: dpex-opt %s | dpex-opt | FileCheck %s

// CHECK-LABEL: @scalars
func.func @scalars(%x: vector<8xf32>, %ok: i1, %n: index) {
  // CHECK: kernel.math "atan2"(%arg0, %arg0) : vector<8xf32>
  %0 = kernel.math "atan2"(%x, %x) : vector<8xf32>
  // CHECK: kernel.check %arg1, "ValueError", "size {}"(%arg2)
  kernel.check %ok, "ValueError", "size {}"(%n)
  return
}

// CHECK-LABEL: @memory
func.func @memory(%pool: !array.buffer, %n: index) {
  // CHECK: %[[SLOT:.*]] = kernel.scratch %arg0[%arg1] slots %arg1 live(%arg0)
  %slot = kernel.scratch %pool[%n] slots %n live(%pool)
  // CHECK: %[[START:.*]] = kernel.address %[[SLOT]]
  %start = kernel.address %slot
  // CHECK: %[[BASE:.*]] = kernel.advance %[[START]], %arg1
  %base = kernel.advance %start, %n
  // CHECK: %[[X:.*]] = kernel.load %[[BASE]][%arg1] : i32
  %x = kernel.load %base[%n] : i32
  // CHECK: kernel.store %[[X]], %[[BASE]][%arg1] : i32
  kernel.store %x, %base[%n] : i32
  // CHECK: kernel.compare_exchange %[[BASE]][%arg1], %[[X]], %[[X]] : i32
  %found = kernel.compare_exchange %base[%n], %x, %x : i32
  // CHECK: kernel.atomic "umin" %[[BASE]][%arg1], %[[X]] : i32
  %held = kernel.atomic "umin" %base[%n], %x : i32
  // CHECK: kernel.fence
  kernel.fence
  // CHECK: kernel.reserve 4 of f32 {shared}
  %tile = kernel.reserve 4 of f32 {shared}
  return
}

// CHECK-LABEL: @host
func.func @host(%buffer: !array.buffer, %large: i1) {
  // CHECK: %[[UNITS:.*]] = kernel.compute_units
  %units = kernel.compute_units
  // CHECK: kernel.launch "k" groups(%[[UNITS]]) streams(%arg1) {
  kernel.launch "k" groups(%units) streams(%large) {
  ^bb0(%group: index):
    // CHECK: %[[ITEM:.*]] = kernel.local_id
    %item = kernel.local_id
    // CHECK: kernel.exchange %arg1, %[[UNITS]] from %[[ITEM]] : i1, index
    %theirs:2 = kernel.exchange %large, %units from %item : i1, index
    // CHECK: %[[SIZE:.*]] = kernel.sub_group_size
    %size = kernel.sub_group_size
    // CHECK: kernel.shuffle %arg1 xor %[[SIZE]] : i1
    %near = kernel.shuffle %large xor %size : i1
    // CHECK: kernel.barrier
    kernel.barrier
  }
  // CHECK: kernel.wait
  kernel.wait
  // CHECK: kernel.poll
  kernel.poll
  // CHECK: kernel.note_inline "k"
  kernel.note_inline "k"
  // CHECK: kernel.retain %arg0
  kernel.retain %buffer
  // CHECK: kernel.release %arg0
  kernel.release %buffer
  return
}
