"""A list of structs of different types in one buffer, and a call that goes by each one's type."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.extending import intrinsic

from rtsep.runtime.jit import Floats
from rtsep.runtime.structs import LINE_BYTES, Indices, Struct, Vector

Item = TypeVar("Item", bound=Struct)


class TaggedList(Struct):
    """Item i has the type number `tags[i]`, and starts at `content[starts[i]]`."""

    tags: Indices
    starts: Indices
    content: Vector  # the items' buffers end to end, each on a cache line


def tagged_list(items: Sequence[Struct], kinds: Sequence[type[Struct]]) -> TaggedList:
    """A copy of `items`. A tag is the position of an item's type in `kinds`."""
    parts = [np.pad(x.buffer, (0, -len(x.buffer) % LINE_BYTES)).view(np.float32) for x in items]
    return TaggedList(
        tags=np.array([kinds.index(type(item)) for item in items], np.int32),
        starts=np.cumsum([0, *map(len, parts[:-1])], dtype=np.int32),
        content=np.concatenate(parts),
    )


def item_of(items: TaggedList, index: int, kind: type[Item]) -> Item:
    """A view, for Python, of an item whose type the caller knows."""
    return kind.over(items.content[items.starts[index] :].view(np.uint8))


def position_in(items: TaggedList, array: Floats) -> int:
    """Where in `content` an array of one of the items starts."""
    return (array.ctypes.data - items.content.ctypes.data) // array.itemsize


def switch(cases: Sequence[tuple[type[Struct], Callable[..., None]]]) -> Any:
    """A kernel function `(tag, content[start:], arguments)` that runs the tag's kernel.

    `cases[tag]` is a struct and a kernel, which is called as `kernel(item, *arguments)`. The calls
    are direct, so the compiled code holds no pointers to functions.
    """

    def define(typing: Any, tag: Any, content: Any, arguments: Any) -> Any:
        callees = [typing.resolve_value_type(kernel) for _, kernel in cases]
        signatures = [
            callee.get_call_type(typing, (struct._numba_type_, *arguments), {})
            for callee, (struct, _) in zip(callees, cases, strict=True)
        ]

        def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
            start = context.make_array(content)(context, builder, args[1]).data
            item = builder.bitcast(start, context.get_value_type(types.voidptr))
            rest = [builder.extract_value(args[2], i) for i in range(len(arguments))]
            for number, (callee, signature) in enumerate(zip(callees, signatures, strict=True)):
                with builder.if_then(builder.icmp_signed("==", args[0], args[0].type(number))):
                    context.get_function(callee, signature)(builder, [item, *rest])

        return types.void(tag, content, arguments), generate

    return intrinsic(define)
