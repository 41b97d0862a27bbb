"""Sixteen float32 values as one numba value, with ordinary arithmetic.

LLVM maps them onto whatever the processor has (AVX-512, AVX2, SSE or NEON). numba's own
vectoriser gives up on FFT butterflies, on `log` and `exp`, and on loops over many arrays.

`load` and `store` address a C-contiguous array by flat index, so rows that kernels
walk are `padded` to a whole number of lanes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import ArrayLike, DTypeLike, NDArray

LANES = 16
Lanes = Any  # exists only inside kernels

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("contract", "nsz")


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line: a load across two lines costs double."""
    size_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size_bytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size_bytes].view(dtype).reshape(shape)


def pad_lanes(values: ArrayLike) -> NDArray[np.float32]:
    """An aligned float32 copy whose last axis is `padded` with zeros."""
    values = np.asarray(values)
    result = aligned_zeros(*values.shape[:-1], padded(values.shape[-1]))
    result[..., : values.shape[-1]] = values
    return result


def padded_zeros(*shape: int) -> NDArray[np.float32]:
    """Aligned zeros whose last axis is `padded`."""
    return aligned_zeros(*shape[:-1], padded(shape[-1]))


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_lanes = _LanesType()


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTS, list(order)))


def _spread(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    """Lanes as they are, or a number in every lane."""
    if numba_type == _lanes:
        return value
    value = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(ir.Constant(_FLOATS, None), value, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for lane in (0, LANES - 1):
            cgutils.do_boundscheck(
                context, builder, builder.add(index, index.type(lane)), view.nitems
            )
    vector = ir.VectorType(view.data.type.pointee, LANES)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Sixteen values from a float32 array, or from an int8 array as floats."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, *args)
        if array.dtype == types.int8:
            return builder.sitofp(builder.load(address, align=1), _FLOATS)
        return builder.load(address, align=4)

    if array.layout == "C" and array.dtype in (types.float32, types.int8):
        return _lanes(array, types.intp), generate
    return None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        builder.store(_spread(context, builder, args[2], value), address, align=4)

    if array.layout == "C" and array.dtype == types.float32:
        return types.void(array, types.intp, value), generate
    return None


def _operation(arity: int, build: Callable[..., Any], result: Any = _lanes) -> Any:
    """An intrinsic on one or two operands, each lanes or a number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return build(builder, *(_spread(context, builder, *pair) for pair in pairs))

    if arity == 1:
        return intrinsic(lambda _, a: (result(a), generate))
    return intrinsic(lambda _, a, b: (result(a, b), generate))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v16f32")
    return builder.call(function, args, fastmath=("reassoc",))


def _permutation(order: Sequence[int]) -> Any:
    """Picks lanes from two operands laid end to end."""
    return _operation(2, lambda builder, a, b: _shuffle(builder, a, b, order))


def _zipped(group: int) -> tuple[Any, Any]:
    order = np.arange(2 * LANES).reshape(2, -1, group).transpose(1, 0, 2).ravel().tolist()
    return _permutation(order[:LANES]), _permutation(order[LANES:])


def _exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _INTS), _INTS([23] * LANES))
    return builder.sitofp(builder.sub(biased, _INTS([127] * LANES)), _FLOATS)


def _power_of_two(builder: Any, n: Any) -> Any:
    biased = builder.add(builder.fptosi(n, _INTS), _INTS([127] * LANES))
    return builder.bitcast(builder.shl(biased, _INTS([23] * LANES)), _FLOATS)


def _sum(builder: Any, x: Any) -> Any:
    return _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0.0), x)


splat = _operation(1, lambda _, x: x)
total = _operation(1, _sum, types.float32)
sqrt = _operation(1, lambda builder, x: _call(builder, "sqrt", _FLOATS, x))
rint = _operation(1, lambda builder, x: _call(builder, "rint", _FLOATS, x))
exponent = _operation(1, _exponent)  # floor(log2(x)), for positive x
power_of_two = _operation(1, _power_of_two)  # 2**n, for whole n from -126 to 127
# Both give their second operand where the first is NaN.
maximum = _operation(2, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _operation(2, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
reverse = _operation(1, lambda builder, x: _shuffle(builder, x, x, range(LANES - 1, -1, -1)))
evens = _permutation(range(0, 2 * LANES, 2))
odds = _permutation(range(1, 2 * LANES, 2))
zip_low, zip_high = _zipped(1)  # a0 b0 a1 b1 ...
zip4_low, zip4_high = _zipped(4)  # the same, four lanes at a time


def _define(instruction: str, *operators: Any) -> None:
    def resolve(a: Any, b: Any) -> Any:
        return _lanes if _lanes in (a, b) else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (_spread(context, builder, *each) for each in zip(args, signature.args, strict=True))
        return getattr(builder, instruction)(a, b, flags=_FLAGS)

    for each in operators:
        type_callable(each)(lambda _: resolve)
        for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(each, *operands)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)
