// Gives the library NumPy's Fourier transforms for the CPU, since the package cannot bundle FFTW.
#include "convert.hpp"

namespace ndgpu::python {
namespace {

nb::object host_view(void* data, const Dims& shape, DType dtype) {
  const std::int64_t bytes = Layout{shape, {}}.size() * itemsize(dtype);
  const nb::object memory =
      nb::steal(PyMemoryView_FromMemory(static_cast<char*>(data), bytes, PyBUF_WRITE));
  return known.numpy_array(from_dims(shape), from_dtype(dtype), memory);
}

void transform_by_numpy(const Transform& it, void* input, void* output) {
  const Acquired acquired;
  Dims shape{it.count};
  Dims axes;
  for (const std::int64_t length : it.lengths) {
    axes.push_back(shape.size());
    shape.push_back(length);
  }
  const DType part = it.dtype == complex64 ? float32 : float64;
  const nb::object signal =
      host_view(it.backward ? output : input, shape, it.real ? part : it.dtype);
  if (it.real) shape.back() = shape.back() / 2 + 1;
  const nb::object spectrum = host_view(it.backward ? input : output, shape, it.dtype);
  const std::string name = std::string(it.backward ? "i" : "") + (it.real ? "rfftn" : "fftn");
  const nb::tuple arguments =
      nb::make_tuple(name, it.backward ? spectrum : signal, from_dims(it.lengths), from_dims(axes),
                     it.backward ? "forward" : "backward", it.backward ? signal : spectrum);
  call_python(nb::module_::import_("ndgpu.fft").attr("_by_numpy"), arguments);
}

}  // namespace

void lend_numpys_fourier() { set_host_fourier(transform_by_numpy); }

}  // namespace ndgpu::python
