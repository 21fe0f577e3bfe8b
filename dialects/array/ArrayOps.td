#ifndef DPEX_ARRAY_OPS
#define DPEX_ARRAY_OPS

include "dialects/array/ArrayTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Array_Op<string mnemonic, list<Trait> traits = []> : Op<Array_Dialect, mnemonic, traits>;

class ElementOfView<string value> : TypesMatchWith<
    value # " has the view's element type", "view", value,
    "::llvm::cast<::dpex::array::ViewType>($_self).getElementType()">;

def Array_AllocOp : Array_Op<"alloc"> {
  let summary = "new, uninitialised memory for an array of the given extents";
  let description = [{
    `local` marks memory that a work-group shares on purpose, so fusion leaves it.

    ```mlir
    %buffer = array.alloc f64[%rows, %columns]
    ```
  }];
  let arguments = (ins TypeAttr:$elementType, Variadic<Index>:$sizes, UnitAttr:$local);
  let results = (outs Res<Array_Buffer, "", [MemAlloc<DefaultResource>]>:$buffer);
  let assemblyFormat = "$elementType `[` $sizes `]` attr-dict";
  let extraClassDeclaration = [{
    /// The number of elements, if it is a constant below 2^31.
    std::optional<int64_t> getConstantCount();
    /// Whether it is only viewed, so that no other value stands for it.
    bool isOnlyViewed();
  }];
}

def Array_ViewOp : Array_Op<"view", [Pure, SameVariadicOperandSize]> {
  let summary = "gives a buffer a shape";
  let description = [{
    The offset counts bytes, and the signed strides count elements. In a view that is written,
    different indices are different elements.

    Slices, transposes and broadcasts make no new view: they are arithmetic on the indices of
    loads and stores, where the overlap query can compare them axis by axis.

    ```mlir
    %view = array.view %buffer[%c0] sizes(%rows, %columns) strides(%columns, %c1) : <2, f64>
    ```
  }];
  let arguments = (ins Array_Buffer:$buffer, Index:$offset, Variadic<Index>:$sizes,
                       Variadic<Index>:$strides);
  let results = (outs Array_View:$view);
  let assemblyFormat = [{
    $buffer `[` $offset `]` `sizes` `(` $sizes `)` `strides` `(` $strides `)` attr-dict
    `:` type($view)
  }];
  let hasVerifier = 1;
}

def Array_LoadOp : Array_Op<"load", [ElementOfView<"result">]> {
  let summary = "reads an element, at indices known to be in range";
  let description = [{
    ```mlir
    %x = array.load %view[%i, %j] : <2, f64>
    ```
  }];
  let arguments = (ins Arg<Array_View, "", [MemRead]>:$view, Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$view `[` $indices `]` attr-dict `:` type($view)";
  let hasVerifier = 1;
}

def Array_StoreOp : Array_Op<"store", [ElementOfView<"value">]> {
  let summary = "writes an element, at indices known to be in range";
  let description = [{
    ```mlir
    array.store %x, %view[%i, %j] : <2, f64>
    ```
  }];
  let arguments = (ins AnyType:$value, Arg<Array_View, "", [MemWrite]>:$view,
                       Variadic<Index>:$indices);
  let assemblyFormat = "$value `,` $view `[` $indices `]` attr-dict `:` type($view)";
  let hasVerifier = 1;
}

def Array_UpdateOp : Array_Op<"update", [SingleBlock, ElementOfView<"old">]> {
  let summary = "replaces an element by a function of itself, where iterations may collide";
  let description = [{
    The region is pure, and takes the old element, which is also the result. It is atomic wherever
    iterations run at once. If it is `fenced`, no other access moves across it.

    ```mlir
    %before = array.update %view[%k] : <1, i64> {
    ^bb0(%old: i64):
      %new = arith.addi %old, %one : i64
      array.yield %new : i64
    }
    ```
  }];
  let arguments = (ins Arg<Array_View, "", [MemRead, MemWrite]>:$view, Variadic<Index>:$indices,
                       UnitAttr:$fenced);
  let results = (outs AnyType:$old);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$view `[` $indices `]` attr-dict `:` type($view) $region";
  let hasVerifier = 1;
}

def Array_MapOp : Array_Op<"map", [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "runs its body once for each point of a box, in any order";
  let description = [{
    This is a NumPy statement, a `prange` loop and a fused group alike. The body takes an index for
    each size, and may hold anything, other maps too. Sizes are not negative.

    No iteration depends on another. So a NumPy statement starts as a map into a new buffer, and a
    second map copies that to its target. Fusion removes the buffer where the overlap allows.

    A map that reduces has a result for each identity. The body yields that many values. `combine`
    takes two such tuples and yields one; it is pure, associative and commutative.

    `prange` marks a loop that the user wrote, whose stores may collide. `ordered` keeps
    iterations in row-major order, one at a time. `cold` marks a version that seldom runs.

    With `group_size`, a GPU gives each iteration to a work-group of that many items (zero for any
    number), which share the maps inside. That changes the speed and never the meaning. `items` marks
    the map of a user's work-items, the only place for a `kernel.collective`.

    ```mlir
    %sum = array.map(%n) identities(%zero : f64) {
    ^bb0(%i: index):
      %x = array.load %view[%i] : <1, f64>
      array.yield %x : f64
    } combine {
    ^bb0(%a: f64, %b: f64):
      %c = arith.addf %a, %b : f64
      array.yield %c : f64
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes, Variadic<AnyType>:$identities, UnitAttr:$prange,
                       UnitAttr:$ordered, UnitAttr:$cold, OptionalAttr<I64Attr>:$group_size,
                       UnitAttr:$items);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region, MaxSizedRegion<1>:$combine);
  let assemblyFormat = [{
    `(` $sizes `)` `` custom<Identities>($identities, type($identities), type($results))
    attr-dict-with-keyword $region (`combine` $combine^)?
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    // The body has its arguments, and no terminator yet.
    OpBuilder<(ins "::mlir::ValueRange":$sizes, CArg<"::mlir::ValueRange", "{}">:$identities)>
  ];
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getRegion().front(); }
    ::mlir::Block::BlockArgListType getIndices() { return getBody()->getArguments(); }
    unsigned getRank() { return getSizes().size(); }
    /// Clones the combiner at the builder's position, and returns what it yields.
    ::llvm::SmallVector<::mlir::Value> buildCombine(::mlir::OpBuilder &builder,
                                                    ::mlir::ValueRange left,
                                                    ::mlir::ValueRange right);
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Array_CallOp : Array_Op<"call"> {
  let summary = "runs one of the runtime's routines, such as BLAS's, on the host";
  let description = [{
    A view is passed as the address of its first element, then its sizes, then its strides. A scalar
    is one slot. The routine may read and write any of the views, and gives one number. A map that
    holds a call is serial.

    ```mlir
    %info = array.call "potrf" text "L" (%matrix) : !array.view<2, f64>
    ```
  }];
  let arguments = (ins StrAttr:$routine, DefaultValuedStrAttr<StrAttr, "">:$text,
                       Variadic<AnyType>:$arguments);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $routine (`text` $text^)? ` ` `(` $arguments `)` attr-dict (`:` type($arguments)^)?
  }];
}

def Array_YieldOp : Array_Op<"yield", [Pure, Terminator, ParentOneOf<["MapOp", "UpdateOp"]>]> {
  let summary = "ends a region of a map or an update";
  let arguments = (ins Variadic<AnyType>:$values);
  
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Array_IndexOp : Array_Op<"index"> {
  let summary = "turns a Python index into a position, or raises IndexError";
  let description = [{
    A negative index counts from the end. `unchecked` keeps that, and drops the check.

    ```mlir
    %position = array.index %i, %size axis 0
    ```
  }];
  let arguments = (ins Index:$index, Index:$size, I64Attr:$axis, UnitAttr:$unchecked);
  let results = (outs Index:$position);
  let assemblyFormat = "$index `,` $size `axis` $axis attr-dict";
}

def Array_StretchOp : Array_Op<"stretch", [Pure]> {
  let summary = "an index into an axis that may be broadcast at run time";
  let description = [{
    `index` is below `extent`, and `size` is `extent` or one. The result is `index` in the first
    case, and zero in the second.

    ```mlir
    %j = array.stretch %i, %size to %extent
    ```
  }];
  let arguments = (ins Index:$index, Index:$size, Index:$extent);
  let results = (outs Index:$result);
  let assemblyFormat = "$index `,` $size `to` $extent attr-dict";
  let hasFolder = 1;
}

def Array_ExtentOp : Array_Op<"extent", [Pure]> {
  let summary = "its operand, with the promise that it is not negative";
  let description = [{
    For sizes whose origin analyses cannot see: arguments, and what control flow carries.

    ```mlir
    %n = array.extent %argument
    ```
  }];
  let arguments = (ins Index:$value);
  let results = (outs Index:$result);
  let assemblyFormat = "$value attr-dict";
  let hasFolder = 1;
}

#endif
