"""The exponential in vector instructions. The C library's would be most of a kernel's cost."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from whyso.core.kernel import kernel, summing_subkernel

# By width: bits of mantissa, the exponent's bias, terms of the series, and the least power of e.
_FORMATS = {32: (23, 127, 7, -60.0), 64: (52, 1023, 13, -600.0)}


@intrinsic
def _exp(typing: Any, power: Any) -> Any:
    """e to a `power` of at most about 0: a whole power of 2, times a short series for the rest."""
    mantissa, bias, terms, least = _FORMATS[power.bitwidth]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, whole = arguments[0], ir.IntType(power.bitwidth)
        real = x.type
        shape = ir.FunctionType(real, [real] * 3)
        times_plus = builder.module.declare_intrinsic("llvm.fmuladd", [real], shape)
        x = builder.select(builder.fcmp_ordered(">", x, real(least)), x, real(least))
        x = builder.select(builder.fcmp_ordered("<", x, real(1.0)), x, real(1.0))
        # Adding this rounds to a whole number, and leaves it, biased, in the lowest bits.
        rounder = 1.5 * 2.0**mantissa + bias
        rounded = builder.call(times_plus, [x, real(1 / math.log(2)), real(rounder)])
        twos = builder.call(times_plus, [rounded, real(1.0), real(-rounder)])
        rest, series = builder.call(times_plus, [twos, real(-math.log(2)), x]), real(0.0)
        for order in reversed(range(terms)):
            coefficient = real(1 / math.factorial(order))
            is_first = order == terms - 1
            series = (
                coefficient if is_first else builder.call(times_plus, [series, rest, coefficient])
            )
        scale = builder.shl(builder.bitcast(rounded, whole), whole(mantissa))
        return builder.fmul(series, builder.bitcast(scale, real))

    return power(power), emit


@kernel
def exponentiate(powers: np.ndarray) -> None:
    """In place, on a flat array."""
    for place in range(len(powers)):
        powers[place] = _exp(powers[place])


@kernel
def sum_exponentials(powers: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """`sums = exp(powers) @ weights`, in one pass."""
    for row in range(len(powers)):
        exponentiate(powers[row])
        sums[row] = _dot(powers[row], weights)


@summing_subkernel
def _dot(values: np.ndarray, weights: np.ndarray) -> float:
    total = values.dtype.type(0)
    for place in range(len(values)):
        total += values[place] * weights[place]
    return float(total)
