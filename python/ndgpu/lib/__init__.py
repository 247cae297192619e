"""The parts of `numpy.lib` that ndgpu has."""

from ndgpu.lib import stride_tricks as stride_tricks
