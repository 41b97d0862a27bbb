"""Named fields in one flat buffer, the same from Python and from kernels.

A `Struct` declares its fields as annotations. It stores offsets, never pointers, so a state
can be copied, swapped by its address or embedded in a plugin. Shapes are data: no preset,
rate or channel count compiles anything new. In a kernel, a struct is a single pointer.
"""

from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_args, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats, Ints
from rtsep.runtime.simd import aligned_zeros

Vector = Annotated[Floats, types.float32[::1]]
Matrix = Annotated[Floats, types.float32[:, ::1]]
Tensor = Annotated[Floats, types.float32[:, :, ::1]]
Indices = Annotated[Ints, types.int32[::1]]
Int8Matrix = Annotated[NDArray[np.int8], types.int8[:, ::1]]
# Between threads: kernels read it with acquire and write it with release ordering.
Atomic = Annotated[int, types.uint64]

LINE_BYTES = 64  # of the processor's cache
_SCALARS = {int: types.int64, float: types.float64}
_WORD = ir.IntType(64)
_POINTER = ir.IntType(8).as_pointer()


class StructType(types.Type):
    def __init__(self, struct: type["Struct"]) -> None:
        self.struct = struct
        super().__init__(f"{struct.__module__}.{struct.__name__}")


@dataclass_transform(kw_only_default=True)
class Struct:
    """Construction copies every value into `buffer`. Scalars with a default may be left out.

    The buffer opens with 64-bit words: a scalar's value, a nested struct's offset, or an
    array's offset and shape. The arrays and nested structs follow, each on a cache line.
    """

    _fields: ClassVar[dict[str, tuple[int, Any]]]  # name: (first word, numba type)
    _defaults: ClassVar[dict[str, Any]]
    _words: ClassVar[int]
    _numba_type_: ClassVar[StructType]

    def __init_subclass__(cls) -> None:
        cls._fields, cls._defaults, cls._words, cls._numba_type_ = {}, {}, 0, StructType(cls)
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if name.startswith("_"):
                continue
            kind = _SCALARS.get(hint) or getattr(hint, "_numba_type_", None) or get_args(hint)[1]
            cls._fields[name] = cls._words, kind
            cls._words += 1 + getattr(kind, "ndim", 0)
            if name in vars(cls):
                cls._defaults[name] = vars(cls)[name]
                delattr(cls, name)

    def __init__(self, **values: Any) -> None:
        values = self._defaults | values
        header = np.zeros(self._words, np.int64)
        parts, size = [(0, header.view(np.uint8))], header.nbytes
        for name, (word, kind) in self._fields.items():
            value = values[name]
            if isinstance(kind, types.Number):
                header.view(as_dtype(kind))[word] = value
                continue
            if isinstance(kind, types.Array):
                value = np.ascontiguousarray(value, as_dtype(kind.dtype))
                header[word + 1 : word + 1 + kind.ndim] = value.shape
            content = value.buffer if isinstance(value, Struct) else value.ravel().view(np.uint8)
            header[word] = size = size + -size % LINE_BYTES
            parts.append((size, content))
            size += len(content)
        buffer = aligned_zeros(size, dtype=np.uint8)
        for offset, content in parts:
            buffer[offset : offset + len(content)] = content
        vars(self).update(vars(self.over(buffer)))

    @classmethod
    def over(cls, buffer: NDArray[np.uint8]) -> Self:
        """A view of the struct that starts `buffer`."""
        struct = object.__new__(cls)
        vars(struct).update(buffer=buffer, address=buffer.ctypes.data)
        return struct

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must have an address of its own."""
        return self._copy_of, (self.buffer,)

    @classmethod
    def _copy_of(cls, buffer: NDArray[np.uint8]) -> Self:
        struct = cls.over(aligned_zeros(len(buffer), dtype=np.uint8))
        struct.buffer[:] = buffer
        return struct

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name)
        word, kind = self._fields[name]
        header = self.buffer[: 8 * self._words].view(np.int64)
        if isinstance(kind, StructType):
            return kind.struct.over(self.buffer[header[word] :])
        if isinstance(kind, types.Array):
            shape = header[word + 1 : word + 1 + kind.ndim]
            return np.ndarray(shape, as_dtype(kind.dtype), self.buffer, header[word])
        return header.view(as_dtype(kind))[word].item()

    def __setattr__(self, name: str, value: Any) -> None:
        word, kind = self._fields[name]
        if isinstance(kind, types.Array):
            getattr(self, name)[...] = value
        else:
            self.buffer[: 8 * self._words].view(as_dtype(kind))[word] = value


def caster(struct: type[Struct]) -> Any:
    """A kernel function that turns an address or `void *` into a `struct`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return (
            args[0] if signature.args[0] == types.voidptr else builder.inttoptr(args[0], _POINTER)
        )

    return intrinsic(lambda _, address: (struct._numba_type_(address), generate))


@register_model(StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _POINTER)


@unbox(StructType)
def _unbox(_: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        _, kind = owner.struct._fields.get(name, (0, None))
        return types.int64 if kind == types.uint64 else kind


def _word(builder: Any, base: Any, index: int, llvm_type: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(base, [_WORD(8 * index)]), llvm_type.as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    word, kind = owner.struct._fields[name]
    if kind == types.uint64:
        return builder.load_atomic(_word(builder, base, word), "acquire", 8)
    if isinstance(kind, types.Number):
        return builder.load(_word(builder, base, word, context.get_value_type(kind)))
    start = builder.gep(base, [builder.load(_word(builder, base, word))])
    if isinstance(kind, StructType):
        return start
    shape = [builder.load(_word(builder, base, word + 1 + axis)) for axis in range(kind.ndim)]
    strides = [_WORD(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(start, array.data.type)
    populate_array(array, data, cgutils.pack_array(builder, shape), strides, strides[-1], None)
    return array._getvalue()


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    word, kind = signature.args[0].struct._fields[name]
    value = context.cast(builder, args[1], signature.args[1], kind)
    if kind == types.uint64:
        builder.store_atomic(value, _word(builder, args[0], word), "release", 8)
    else:
        builder.store(value, _word(builder, args[0], word, value.type))
