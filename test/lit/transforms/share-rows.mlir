// RUN: dpex-opt %s --share-rows | FileCheck %s

// Each part fills a few rows, and adds them to its totals. A second map adds up the parts.
// CHECK-LABEL: @fill_then_sum
// CHECK: scf.if
// CHECK: array.alloc
// CHECK: array.map({{.*}}) attributes {dpex.large}
// CHECK: scf.for
// CHECK: array.store {{.*}} : <2, f64>
// CHECK: array.load {{.*}} : <2, f64>
// CHECK: array.map({{.*}}) identities({{.*}}) attributes {ordered}
// CHECK: } else {
func.func @fill_then_sum(%a: !array.buffer {array.alias = 0}, %s: !array.buffer {array.alias = 1},
                         %n: index, %m: index, %x: f64, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %A = array.view %a[%c0] sizes(%n, %m) strides(%m, %c1) : <2, f64>
  %S = array.view %s[%c0] sizes(%m) strides(%c1) : <1, f64>
  array.map(%n, %m) {
  ^bb0(%i: index, %j: index):
    array.store %x, %A[%i, %j] : <2, f64>
    array.yield
  }
  array.map(%m) {
  ^bb0(%j: index):
    %sum = array.map(%n) identities(%zero : f64) {
    ^bb0(%i: index):
      %y = array.load %A[%i, %j] : <2, f64>
      array.yield %y : f64
    } combine {
    ^bb0(%l: f64, %r: f64):
      %t = arith.addf %l, %r : f64
      array.yield %t : f64
    }
    array.store %sum, %S[%j] : <1, f64>
    array.yield
  }
  return
}
