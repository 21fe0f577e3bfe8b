// RUN: dpex-opt %s --split-input-file --verify-diagnostics

func.func @f(%buffer: !array.buffer, %n: index) {
  // expected-error @below {{has 2 sizes for a view of rank 1}}
  %0 = array.view %buffer[%n] sizes(%n, %n) strides(%n, %n) : <1, f64>
  return
}

// -----

func.func @f(%buffer: !array.buffer, %n: index) {
  // expected-error @below {{a view cannot hold 'i7'}}
  %0 = array.view %buffer[%n] sizes(%n) strides(%n) : <1, i7>
  return
}

// -----

func.func @f(%view: !array.view<1, f64>) {
  // expected-error @below {{has 0 indices for a view of rank 1}}
  %0 = array.load %view[] : <1, f64>
  return
}

// -----

func.func @f(%view: !array.view<1, f64>, %n: index, %x: f64) {
  // expected-error @below {{has 2 indices for a view of rank 1}}
  array.store %x, %view[%n, %n] : <1, f64>
  return
}

// -----

func.func @f(%view: !array.view<1, f64>) {
  // expected-error @below {{has 0 indices for a view of rank 1}}
  array.update %view[] : <1, f64> {
  ^bb0(%old: f64):
    array.yield %old : f64
  }
  return
}

// -----

func.func @f(%view: !array.view<1, f64>, %n: index) {
  // expected-error @below {{needs its body to yield ('f64')}}
  array.update %view[%n] : <1, f64> {
  ^bb0(%old: f64):
    array.yield
  }
  return
}

// -----

func.func @f(%view: !array.view<1, f64>, %n: index) {
  // expected-error @below {{needs its body to be pure}}
  array.update %view[%n] : <1, f64> {
  ^bb0(%old: f64):
    %0 = array.load %view[%n] : <1, f64>
    array.yield %0 : f64
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{needs its body to take ('index', 'index')}}
  array.map(%n, %n) {
  ^bb0(%i: index):
    array.yield
  }
  return
}

// -----

func.func @f(%n: index, %x: f64) {
  // expected-error @below {{needs its body to yield ('f64')}}
  %0 = array.map(%n) identities(%x : f64) {
  ^bb0(%i: index):
    array.yield
  }
  return
}

// -----

func.func @f(%n: index, %x: f64) {
  // expected-error @below {{needs a combiner if, and only if, it has identities}}
  %0 = array.map(%n) identities(%x : f64) {
  ^bb0(%i: index):
    array.yield %x : f64
  }
  return
}

// -----

func.func @f(%n: index, %x: f64) {
  // expected-error @below {{needs its combiner to take ('f64', 'f64')}}
  %0 = array.map(%n) identities(%x : f64) {
  ^bb0(%i: index):
    array.yield %x : f64
  } combine {
  ^bb0(%a: f64):
    array.yield %a : f64
  }
  return
}

// -----

func.func @f(%view: !array.view<1, f64>, %n: index, %x: f64) {
  // expected-error @below {{needs its combiner to be pure}}
  %0 = array.map(%n) identities(%x : f64) {
  ^bb0(%i: index):
    array.yield %x : f64
  } combine {
  ^bb0(%a: f64, %b: f64):
    %c = array.load %view[%n] : <1, f64>
    array.yield %c : f64
  }
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{has no function 'sine'}}
  %0 = kernel.math "sine"(%x) : f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs 2 operands for pow, and has 1}}
  %0 = kernel.math "pow"(%x) : f64
  return
}

// -----

func.func @f(%n: index, %ok: i1) {
  // expected-error @below {{has 17 values, and the limit is 16}}
  kernel.check %ok, "ValueError", ""(%n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n)
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{needs its body to take (index)}}
  kernel.launch "k" groups(%n) {
    kernel.wait
  }
  return
}

// -----

func.func @f(%n: index) {
  kernel.launch "k" groups(%n) {
  ^bb0(%i: index):
    // expected-error @below {{cannot be inside another launch}}
    kernel.launch "l" groups(%n) {
    ^bb0(%j: index):
    }
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{must be in a map of items}}
  kernel.collective { kernel.yield }
  return
}

// -----

func.func @f(%n: index) {
  array.map(%n) attributes {items} {
  ^bb0(%i: index):
    // expected-error @below {{needs its body to yield ('f64')}}
    %x = kernel.collective { kernel.yield } : f64
    array.yield
  }
  return
}
