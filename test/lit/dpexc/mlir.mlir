// MLIR needs no Python.
// RUN: dpexc %s --python=none --function=fill --function=half -o %t.so --header=- | FileCheck %s
// CHECK: int mlir_fill(const DLTensor *argument0_, double argument1_)
// CHECK: int mlir_half(float argument0_, float *result0)

// RUN: dpexc %s --function=fill --target=gpu --emit=spirv-text | FileCheck %s --check-prefix=SPIRV
// SPIRV: OpEntryPoint Kernel {{.*}} "fill_0"
func.func @fill(%a: !array.buffer, %raw: index, %stride: index, %x: f64)
    attributes {dpex.signature = "(float64[:], float64)"} {
  %c0 = arith.constant 0 : index
  %n = array.extent %raw
  %A = array.view %a[%c0] sizes(%n) strides(%stride) : <1, f64>
  array.map(%n) {
  ^bb0(%i: index):
    array.store %x, %A[%i] : <1, f64>
    array.yield
  }
  return
}

// RUN: not dpexc %s --function=half --signature='(float64)' -o %t.so 2>&1 | FileCheck %s --check-prefix=FIT
// FIT: mlir.mlir:[[@LINE+1]]:1: error: the signature (float64) -> (float32) needs a function of the type (f64) -> f32
func.func @half(%x: f32) -> f32 {
  %c = arith.constant 0.5 : f32
  %y = arith.mulf %x, %c : f32
  return %y : f32
}

// RUN: not dpexc %s -o %t.so 2>&1 | FileCheck %s --check-prefix=UNTYPED
// UNTYPED: mlir.mlir:[[@LINE+1]]:1: error: a function of arrays needs a signature
func.func @untyped(%a: !array.buffer) {
  return
}

// RUN: sed s/arith.mulf/arith.mul/ %s > %t.mlir && not dpexc %t.mlir -o %t.so 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: .mlir:25:8: error: custom op 'arith.mul' is unknown
// SYNTAX-NEXT: %y = arith.mul %x, %c : f32
