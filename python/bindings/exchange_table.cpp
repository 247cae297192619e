// Our table of DLPack's C functions, and the use of other libraries'.
#include "exchange_table.hpp"

#include <bit>

namespace ndgpu::python {
namespace {

using dlpack::DeviceId;
using dlpack::Exchange;
using dlpack::Managed;

constexpr const char* attribute = "__dlpack_c_exchange_api__";
constexpr const char* capsule_name = "dlpack_exchange_api";

template <class Body>
int status_of(const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    raise_current_exception();
    return -1;
  }
}

/// The consumer works on the stream that the table names.
Managed* lend(const Array& x) {
  const auto stream = std::bit_cast<std::intptr_t>(Stream::current(x.device()).handle());
  return reinterpret_cast<Managed*>(to_dlpack(x, stream));
}

int allocate(dlpack::Tensor* model, Managed** result, void* context,
             void (*set_error)(void*, const char*, const char*)) noexcept {
  try {
    *result = lend(empty(Dims(std::span(model->shape, std::max(model->rank, 0))),
                         dlpack::dtype_of(*model), dlpack::device_of(model->device)));
    return 0;
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    *result = nullptr;
    set_error(context,
              ours == nullptr || ours->kind() == ErrorKind::memory ? "MemoryError" : "BufferError",
              error.what());
    return -1;
  }
}

int export_object(void* object, Managed** result) noexcept {
  return status_of([&] {
    const Array* array = as_array(static_cast<PyObject*>(object));
    if (array == nullptr) throw Error(ErrorKind::type, "dlpack: the object is not an ndgpu array");
    *result = lend(*array);
  });
}

int import_object(Managed* tensor, void** object) noexcept {
  const int status = status_of([&] {
    *object = make_object([&] {
                return from_dlpack(reinterpret_cast<DLManagedTensorVersioned*>(tensor), -1);
              })
                  .release()
                  .ptr();
  });
  if (status != 0 && tensor->deleter != nullptr) {
    const nb::error_scope kept;
    tensor->deleter(tensor);
  }
  return status;
}

int current_stream(std::int32_t type, std::int32_t number, void** stream) noexcept {
  return status_of([&] { *stream = Stream::current(dlpack::device_of({type, number})).handle(); });
}

}  // namespace

// There is no `peek`, which would not say when the consumer has finished.
void bind_exchange_table(nb::class_<Array>& type) {
  static constexpr Exchange table{.allocate = allocate,
                                  .export_object = export_object,
                                  .import_object = import_object,
                                  .current_stream = current_stream};
  type.attr(attribute) = nb::capsule(&table, capsule_name);
}

MaybeArray import_by_table(nb::handle object) {
  static const nb::handle name = PyUnicode_InternFromString(attribute);
  const nb::object capsule = nb::getattr(object, name, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name) == 0) return {};
  const auto* table =
      static_cast<const Exchange*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  while (table != nullptr && table->major != 1) table = table->older;
  Managed* given = nullptr;
  if (table == nullptr) return {};
  if (table->export_object(object.ptr(), &given) != 0) throw nb::python_error();
  const auto let_go = [](Managed* it) {
    if (it->deleter != nullptr) it->deleter(it);
  };
  std::unique_ptr<Managed, decltype(let_go)> tensor(given);
  // PyTorch's table passes over a conjugation that is still to be done.
  if (kind_of(dlpack::dtype_of(tensor->tensor)) == Kind::complex) return {};
  const DeviceId device = tensor->tensor.device;
  void* stream = nullptr;
  if (device.type != DeviceId::cpu &&
      table->current_stream(device.type, device.number, &stream) != 0)
    throw nb::python_error();
  Array array = from_dlpack(reinterpret_cast<DLManagedTensorVersioned*>(given),
                            stream == nullptr ? 1 : std::bit_cast<std::intptr_t>(stream));
  std::ignore = tensor.release();
  return array;
}

}  // namespace ndgpu::python
