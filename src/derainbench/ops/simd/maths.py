"""Elementary functions of vectors. libm's would be called lane by lane."""

import math

from derainbench.ops.simd.vectors import Vector, absolute, inlined, split_exponent, times_power_of_two, where_less

LOG2_E = 1.4426950408889634


@inlined
def exp2(x: Vector) -> Vector:
    """2**x to 3e-7 relative. Exactly 1 at 0; underflows to 0, overflows to infinity, keeps NaN."""
    f, exponent = split_exponent(x)
    series = 0.693147144 + f * (0.240223513 + f * (0.0555050022 + f * (0.00966624563 + f * 0.00133335384)))
    return times_power_of_two(1.0 + f * series, exponent)


@inlined
def softplus_and_slope(x: Vector) -> tuple[Vector, Vector]:
    """log(1 + e**x), accurate relative to its own size however small, and its derivative."""
    e = exp2(where_less(x, 0.0, x, 0.0 - x) * LOG2_E)
    tail = 0.177452421 + e * (-0.107681708 + e * (0.0440896192 + e * -0.00853920292))
    log1p = e * (0.999999806 + e * (-0.499974054 + e * (0.3327548 + e * (-0.244954636 + e * tail))))
    return where_less(x, 0.0, 0.0, x) + log1p, where_less(x, 0.0, e, 1.0) / (1.0 + e)


@inlined
def relu(x: Vector) -> Vector:
    return where_less(x, 0.0, 0.0, x)


@inlined
def silu_and_slope(x: Vector) -> tuple[Vector, Vector]:
    sigmoid = 1.0 / (1.0 + exp2(x * -LOG2_E))
    silu = x * sigmoid
    return silu, sigmoid + silu * (1.0 - sigmoid)


@inlined
def _nearest_integer(x: Vector) -> Vector:
    return (x + 1.5 * 2**23) - 1.5 * 2**23


@inlined
def cos_and_sin(x: Vector) -> tuple[Vector, Vector]:
    """To 2e-7 absolute, for angles up to a few thousand."""
    half_turns = _nearest_integer(x * (1 / math.pi))
    r = (x - half_turns * 3.140625) - half_turns * (math.pi - 3.140625)
    sign, s = 1.0 - 2.0 * absolute(half_turns - 2.0 * _nearest_integer(half_turns * 0.5)), r * r
    cos = 1.0 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * (1 / 40320 + s * (-1 / 3628800 + s * 2.06e-9)))))
    sin = 1.0 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880 + s * -2.466e-8))))
    return sign * cos, sign * r * sin


@inlined
def atan2(y: Vector, x: Vector) -> Vector:
    """To 3e-7 absolute. Either zero of y counts as positive; NaN at the origin."""
    across, up = absolute(x), absolute(y)
    small, large = where_less(up, across, up, across), where_less(up, across, across, up)
    # Past an eighth of a turn, measure from the diagonal instead, so that a short series suffices.
    limit = large * (math.sqrt(2) - 1)
    t = where_less(limit, small, small - large, small) / where_less(limit, small, small + large, large)
    s = t * t
    angle = t + t * s * (-0.333329491539 + s * (0.199777106478 + s * (-0.138776856032 + s * 0.0805374449538)))
    angle += where_less(limit, small, math.pi / 4, 0.0)
    angle = where_less(across, up, math.pi / 2 - angle, angle)
    angle = where_less(x, 0.0, math.pi - angle, angle)
    return where_less(y, 0.0, 0.0 - angle, angle)
