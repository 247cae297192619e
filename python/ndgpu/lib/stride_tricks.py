"""Views with strides of their own."""

from ndgpu import _core

as_strided = _core._as_strided
sliding_window_view = _core._sliding_window_view
