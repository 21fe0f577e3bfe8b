#ifndef DPEX_ARRAY_TYPES
#define DPEX_ARRAY_TYPES

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Array_Dialect : Dialect {
  let name = "array";
  let cppNamespace = "::dpex::array";
  let summary = "NumPy's arrays, and parallel loops over them";
  let description = [{
    A program is a `func.func` of `scf`, `arith` and these ops. Its arguments, its results and
    whatever its control flow carries are buffers and scalars, never views.

    `index` is the type of extents, strides and Python ints. Analyses reason about it as about
    unbounded integers. NumPy's integers are `i8` to `i64`, which wrap and are left alone.

    Buffer arguments may overlap only if their `array.alias` attributes are equal, or one has none.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

def Array_Buffer : TypeDef<Array_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "reference-counted memory";
}

def Array_View : TypeDef<Array_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "a strided array in a buffer";
  let description = [{
    Elements are `i1` (a byte each), `i8` to `i64`, `index`, `f32`, `f64`, or `complex` floats.
    Complex numbers exist only between a load or a store and `complex.re`, `complex.im` or
    `complex.create`: all arithmetic, and all control flow, is on their parts.
  }];
  let parameters = (ins "unsigned":$rank, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $rank `,` $elementType `>`";
  let genVerifyDecl = 1;
}

#endif
