"""Work at the level of the processor: prefetching, atomics, yielding and bit tricks."""

import ctypes
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from whyso.core.kernel import subkernel

_YIELD = "whyso_yield"
if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
# Called by name, not by address, so that cached code finds it in the next process.
binding.add_symbol(_YIELD, ctypes.cast(_system_yield, ctypes.c_void_p).value)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the `index`th item of a contiguous array. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        shape = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        reading, keep_close, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(function, [pointer, reading, keep_close, data])

    return types.void(array, types.intp), emit


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """A contiguous array's items, which are then indexed with no test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def atomic_load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", 8, typ=ir.IntType(64))

    return types.int64(array, types.intp), emit


@intrinsic
def atomic_swap(typing: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Replace an int64 with `new` if it is `expected`, and say whether it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "seq_cst"), 1)

    return types.boolean(array, types.intp, types.int64, types.int64), emit


@intrinsic
def yield_processor(typing: Any) -> Any:
    """Let another thread run, if one is waiting for this core."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shape = ir.FunctionType(cgutils.int32_t, [])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, _YIELD), [])

    return types.void(), emit


@intrinsic
def nonzero_bytes(typing: Any, array: Any, index: Any) -> Any:
    """A bit for each of the 64 bytes from `index`, set where the byte is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(
            _address(context, builder, signature, arguments), vector.as_pointer()
        )
        found = builder.icmp_unsigned(
            "!=", builder.load(address, align=1, typ=vector), vector(None)
        )
        return builder.bitcast(found, ir.IntType(64))

    return types.int64(array, types.intp), emit


@intrinsic
def eight_bytes(typing: Any, array: Any, index: Any) -> Any:
    """The bytes from `index` as one integer, the first lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        address = builder.bitcast(
            _address(context, builder, signature, arguments), word.as_pointer()
        )
        return builder.load(address, align=1, typ=word)

    return types.int64(array, types.intp), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@subkernel
def mix(key: np.uint64, draw: int) -> np.uint64:
    """The `draw`th random word of the stream `key` (SplitMix64)."""
    word = key + np.uint64(draw + 1) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def leading_zeros(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit
