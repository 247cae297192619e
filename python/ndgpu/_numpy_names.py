"""NumPy's names for what the array API standard calls something else."""

from ndgpu import _core

ndarray = _core.Array
absolute = _core.abs
amax = _core.max
amin = _core.min
arccos = _core.acos
arccosh = _core.acosh
arcsin = _core.asin
arcsinh = _core.asinh
arctan = _core.atan
arctan2 = _core.atan2
arctanh = _core.atanh
bitwise_not = _core.bitwise_invert
conjugate = _core.conj
invert = _core.bitwise_invert
left_shift = _core.bitwise_left_shift
mod = _core.remainder
power = _core.pow
right_shift = _core.bitwise_right_shift
true_divide = _core.divide
asanyarray = _core.asarray
concatenate = _core.concat
degrees = _core.rad2deg
fix = _core.trunc
i0 = _core._i0
radians = _core.deg2rad
