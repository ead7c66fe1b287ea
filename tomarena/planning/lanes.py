"""A Numba type for eight floats that move in step, in SIMD registers.

A kernel written with these operations reads as scalar code and compiles twice: with plain floats
for one mind, and with lanes for eight minds (or eight right-hand sides) at once. It chooses by the
`block` that it hands to `zeros`. Numba's cache does not see this file: after a change here, delete
`__pycache__`.
"""

# Numba's extension interface has no types.
# mypy: disable-error-code="import-untyped, no-untyped-call, untyped-decorator, attr-defined"

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

WIDTH = 8
Number = Any  # a float, or lanes
Vector = Any  # an array of them
Block = tuple[int, ...]
ONE: Block = (0,)
MANY: Block = tuple(range(WIDTH))
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _Lanes(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@lower_cast(types.Float, _Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    vector = _VECTOR(ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _arithmetic(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*_cast(context, builder, signature, args))

    for pair in [(_Lanes, _Lanes), (_Lanes, types.Float), (types.Float, _Lanes)]:
        lower_builtin(operation, *pair)(lower)


for _name in ["add", "sub", "mul", "truediv"]:
    for _prefix in ["", "i"]:
        _arithmetic(getattr(operator, _prefix + _name), "f" + _name[-3:])


def _cast(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    pairs = zip(args, signature.args, strict=True)
    return [context.cast(builder, arg, kind, signature.return_type) for arg, kind in pairs]


def _elementwise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """Type and lower an operation whose result has lanes if any argument does."""
    result = _lanes if _lanes in kinds else types.float64
    return result(*kinds), lambda c, builder, s, args: emit(builder, *_cast(c, builder, s, args))


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    name = f"llvm.{name}.{f'v{WIDTH}' if kind == _VECTOR else ''}f64"
    shape = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _exp(builder: Any, x: Any) -> Any:
    """Compute 2^k exp(rest) by Taylor's series; LLVM's own exp would go one lane at a time."""
    real = x.type
    whole = ir.VectorType(ir.IntType(64), WIDTH) if real == _VECTOR else ir.IntType(64)
    k = _llvm(builder, "rint", builder.fmul(x, real(1 / math.log(2))))
    rest = _llvm(builder, "fmuladd", k, real(-math.log(2)), x)
    series = real(1 / math.factorial(12))
    for power in reversed(range(12)):
        series = _llvm(builder, "fmuladd", series, rest, real(1 / math.factorial(power)))
    exponent = builder.bitcast(builder.fadd(k, real(2.0**52 + 1023)), whole)
    scale = builder.bitcast(builder.shl(exponent, whole(52)), real)
    return _if_less(builder, x, real(-700.0), real(0.0), builder.fmul(series, scale))


@_operation
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _elementwise(_if_less, a, b, then, otherwise)


@_operation
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _elementwise(lambda builder, a, b: _if_less(builder, a, b, b, a), a, b)


@_operation
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _elementwise(lambda builder, a, b: _if_less(builder, b, a, b, a), a, b)


@_operation
def absolute(_: Any, x: Any) -> Any:
    return _elementwise(lambda builder, x: _llvm(builder, "fabs", x), x)


@_operation
def log(_: Any, x: Any) -> Any:
    return _elementwise(lambda builder, x: _llvm(builder, "log", x), x)


@_operation
def exp(_: Any, x: Any) -> Any:
    """For x up to 700; exactly 0 below -700."""
    return _elementwise(_exp, x)


@_operation
def largest(_: Any, x: Any) -> Any:
    """Return the largest lane, as a float."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if x != _lanes:
            return args[0]
        top, *others = (builder.extract_element(args[0], ir.IntType(32)(k)) for k in MANY)
        for other in others:
            top = _if_less(builder, top, other, other, top)
        return top

    return types.float64(x), lower


def _view(context: Any, builder: Any, kind: Any, data: Any, shape: Any, owner: Any) -> Any:
    view = context.make_array(kind)(context, builder)
    element = context.get_data_type(kind.dtype)
    strides = [cgutils.intp_t(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(data, element.as_pointer())
    populate_array(view, data, shape, strides, strides[-1], owner)
    return view._getvalue()


@_operation
def empty(_: Any, n: Any, block: Any) -> Any:
    """Allocate n floats if `block` is ONE, and n sets of lanes if it is MANY."""
    kind = types.Array(_lanes if len(block) == WIDTH else types.float64, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = builder.mul(args[0], cgutils.intp_t(8 * len(block)))
        owner = context.nrt.meminfo_alloc_aligned(builder, size, 8 * WIDTH)
        data = context.nrt.meminfo_data(builder, owner)
        return _view(context, builder, kind, data, args[:1], owner)

    return kind(types.intp, block), lower


@_operation
def columns(_: Any, array: Any) -> Any:
    """View the result of `empty` as floats, with a column for each lane; the view owns nothing."""
    kind = types.Array(types.float64, 2, "C")

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(array)(context, builder, args[0])
        shape = [source.nitems, cgutils.intp_t(WIDTH if array.dtype == _lanes else 1)]
        return _view(context, builder, kind, source.data, shape, None)

    return kind(array), lower


@_operation
def flat(_: Any, array: Any) -> Any:
    """View lanes as floats, one after another; the view owns nothing."""
    kind = types.Array(types.float64, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(array)(context, builder, args[0])
        shape = [builder.mul(source.nitems, cgutils.intp_t(WIDTH))]
        return _view(context, builder, kind, source.data, shape, None)

    return kind(array), lower


@_operation
def gather(_: Any, array: Any, indices: Any, slot: Any) -> Any:
    """Read `flat(array)` at the eight uint32 indices of a slot; in one load if they are a run."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def read(place: Any, kind: Any) -> Any:
            return builder.load(builder.bitcast(place, kind.as_pointer()), align=4)

        int32 = ir.IntType(32)
        floats = context.make_array(array)(context, builder, args[0]).data
        floats = builder.bitcast(floats, ir.DoubleType().as_pointer())
        table = context.make_array(indices)(context, builder, args[1]).data
        table = builder.gep(table, [builder.mul(args[2], cgutils.intp_t(WIDTH))])

        def place(lane: int) -> Any:
            index = builder.load(builder.gep(table, [int32(lane)]))
            return builder.gep(floats, [builder.zext(index, cgutils.intp_t)])

        row = read(table, kind := ir.VectorType(int32, WIDTH))
        steps = builder.sub(row, builder.shuffle_vector(row, row, kind(None)))
        gaps = builder.bitcast(builder.icmp_unsigned("!=", steps, kind(MANY)), ir.IntType(WIDTH))
        found = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(cgutils.is_null(builder, gaps)) as (run, scattered):
            with run:
                builder.store(read(place(0), _VECTOR), found)
            with scattered:
                vector = _VECTOR(ir.Undefined)
                for lane in MANY:
                    vector = builder.insert_element(vector, builder.load(place(lane)), int32(lane))
                builder.store(vector, found)
        return builder.load(found)

    return _lanes(array, indices, types.uint64), lower
