// RUN: dpex-opt %s --fuse-maps | FileCheck %s
// RUN: dpex-opt %s --fuse-maps=everywhere=false | FileCheck %s --check-prefix=OFF

// Each iteration reads the element that it writes.
// CHECK-LABEL: @in_place
// CHECK: array.map
// CHECK-NEXT: ^bb0
// CHECK-NEXT: array.load
// CHECK-NEXT: arith.negf
// CHECK-NEXT: array.store
// CHECK-NOT: array.map
// OFF-LABEL: @in_place
// OFF-COUNT-2: array.map
// OFF-LABEL: @reversed_onto_itself
func.func @in_place(%a: !array.buffer {array.alias = 0}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = arith.negf %x : f64
    array.store %y, %T[%i] : <1, f64>
    array.yield
  }
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %T[%i] : <1, f64>
    array.store %x, %A[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @reversed_onto_itself
// CHECK: array.alloc {{.*}}writes over other elements of its inputs
// CHECK-COUNT-2: array.map
func.func @reversed_onto_itself(%a: !array.buffer {array.alias = 0}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %last = arith.subi %n, %c1 : index
    %j = arith.subi %last, %i : index
    %x = array.load %A[%j] : <1, f64>
    array.store %x, %T[%i] : <1, f64>
    array.yield
  }
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %T[%i] : <1, f64>
    array.store %x, %A[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @arguments_may_overlap
// CHECK-COUNT-2: array.map
func.func @arguments_may_overlap(%a: !array.buffer, %b: !array.buffer, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = arith.negf %x : f64
    array.store %y, %T[%i] : <1, f64>
    array.yield
  }
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %T[%i] : <1, f64>
    array.store %x, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @written_in_between
// CHECK: array.alloc {{.*}}is written before it is read
// CHECK: array.map
// CHECK: array.store %arg3
// CHECK: array.map
func.func @written_in_between(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %x0: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = arith.negf %x : f64
    array.store %y, %T[%i] : <1, f64>
    array.yield
  }
  array.store %x0, %A[%c0] : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %T[%i] : <1, f64>
    array.store %x, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @cheap_at_shifted_indices
// CHECK: array.map
// CHECK-COUNT-2: arith.negf
// CHECK-NOT: array.map
func.func @cheap_at_shifted_indices(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = arith.negf %x : f64
    array.store %y, %T[%i] : <1, f64>
    array.yield
  }
  %m = arith.subi %n, %c1 : index
  array.map(%m) {
  ^bb0(%i: index):
    %j = arith.addi %i, %c1 : index
    %x = array.load %T[%i] : <1, f64>
    %y = array.load %T[%j] : <1, f64>
    %z = arith.subf %y, %x : f64
    array.store %z, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @costly_at_shifted_indices
// CHECK: array.alloc {{.*}}costs more to compute again
// CHECK-COUNT-2: array.map
func.func @costly_at_shifted_indices(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = kernel.math "pow"(%x, %x) : f64
    %z = kernel.math "pow"(%y, %x) : f64
    array.store %z, %T[%i] : <1, f64>
    array.yield
  }
  %m = arith.subi %n, %c1 : index
  array.map(%m) {
  ^bb0(%i: index):
    %j = arith.addi %i, %c1 : index
    %x = array.load %T[%i] : <1, f64>
    %y = array.load %T[%j] : <1, f64>
    %z = arith.subf %y, %x : f64
    array.store %z, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @costly_under_a_broadcast
// CHECK: array.alloc {{.*}}a broadcast or a loop
// CHECK-COUNT-2: array.map
func.func @costly_under_a_broadcast(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    %y = kernel.math "pow"(%x, %x) : f64
    %z = kernel.math "pow"(%y, %x) : f64
    array.store %z, %T[%i] : <1, f64>
    array.yield
  }
  array.map(%n) {
  ^bb0(%i: index):
    %x = array.load %T[%c0] : <1, f64>
    array.store %x, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @may_raise
// CHECK: array.alloc {{.*}}may raise an exception
// CHECK: array.index
// CHECK: array.map
func.func @may_raise(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %k = array.index %i, %c8 axis 0
    %x = array.load %A[%k] : <1, f64>
    array.store %x, %T[%i] : <1, f64>
    array.yield
  }
  %m = arith.subi %n, %c1 : index
  array.map(%m) {
  ^bb0(%i: index):
    %j = arith.addi %i, %c1 : index
    %x = array.load %T[%i] : <1, f64>
    %y = array.load %T[%j] : <1, f64>
    %z = arith.subf %y, %x : f64
    array.store %z, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @sibling_reductions
// CHECK: %[[BOTH:.*]]:2 = array.map
// CHECK-NOT: array.map
// CHECK: %[[NEGATED:.*]] = arith.negf %[[BOTH]]#0
// CHECK: return %[[NEGATED]], %[[BOTH]]#1
func.func @sibling_reductions(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %zero: f64) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %first = array.map(%n) identities(%zero : f64) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    array.yield %x : f64
  } combine {
  ^bb0(%l: f64, %r: f64):
    %s = arith.addf %l, %r : f64
    array.yield %s : f64
  }
  %negated = arith.negf %first : f64
  %second = array.map(%n) identities(%zero : f64) {
  ^bb0(%i: index):
    %x = array.load %B[%i] : <1, f64>
    array.yield %x : f64
  } combine {
  ^bb0(%l: f64, %r: f64):
    %s = arith.addf %l, %r : f64
    array.yield %s : f64
  }
  return %negated, %second : f64, f64
}

// CHECK-LABEL: @reduction_feeds_a_map
// CHECK-COUNT-2: array.map
func.func @reduction_feeds_a_map(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1}, %raw: index, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%c1) : <1, f64>
  %B = array.view %b[%c0] sizes(%n) strides(%c1) : <1, f64>
  %sum = array.map(%n) identities(%zero : f64) {
  ^bb0(%i: index):
    %x = array.load %A[%i] : <1, f64>
    array.yield %x : f64
  } combine {
  ^bb0(%l: f64, %r: f64):
    %s = arith.addf %l, %r : f64
    array.yield %s : f64
  }
  array.map(%n) {
  ^bb0(%i: index):
    array.store %sum, %B[%i] : <1, f64>
    array.yield
  }
  return
}

// CHECK-LABEL: @rows_broadcast_back
// CHECK: array.map(%[[N:[^,]*]]) {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: array.map(%[[N]]) identities
// CHECK: array.map(%[[N]]) {
func.func @rows_broadcast_back(%a: !array.buffer {array.alias = 0}, %raw: index, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = array.extent %raw
  %t = array.alloc f64[%n]
  %T = array.view %t[%c0] sizes(%n) strides(%c1) : <1, f64>
  %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
  array.map(%n) {
  ^bb0(%i: index):
    %sum = array.map(%n) identities(%zero : f64) {
    ^bb0(%j: index):
      %x = array.load %A[%i, %j] : <2, f64>
      array.yield %x : f64
    } combine {
    ^bb0(%l: f64, %r: f64):
      %s = arith.addf %l, %r : f64
      array.yield %s : f64
    }
    array.store %sum, %T[%i] : <1, f64>
    array.yield
  }
  array.map(%n, %n) {
  ^bb0(%i: index, %j: index):
    %x = array.load %T[%i] : <1, f64>
    array.store %x, %A[%i, %j] : <2, f64>
    array.yield
  }
  return
}
