// Python's DLPack protocol: tensors in capsules, in the versioned form and the one before it.
#include <nanobind/stl/pair.h>

#include <atomic>
#include <bit>
#include <format>
#include <map>
#include <memory>

#include "convert.hpp"
#include "exchange_table.hpp"

namespace ndgpu::python {
namespace {

using dlpack::DeviceId;
using dlpack::Managed;
using Pair = std::pair<std::int32_t, std::int32_t>;

/// DLPack 0.x's DLManagedTensor.
struct Unversioned {
  dlpack::Tensor tensor;
  void* context = nullptr;
  void (*deleter)(Unversioned*) = nullptr;
};

template <class Form>
constexpr const char* capsule_name =
    std::same_as<Form, Managed> ? "dltensor_versioned" : "dltensor";

/// The same tensor in the newer form, which then owns it.
Managed* rewrap(Unversioned* inner) {
  auto* outer = new Managed{.tensor = inner->tensor};
  outer->context = inner;
  outer->deleter = [](Managed* self) {
    const std::unique_ptr<Managed> owned(self);
    auto* wrapped = static_cast<Unversioned*>(self->context);
    if (wrapped->deleter != nullptr) wrapped->deleter(wrapped);
  };
  return outer;
}

/// Null unless the capsule holds a tensor of this form that nobody has taken.
template <class Form>
Form* tensor_in(PyObject* capsule) {
  return PyCapsule_IsValid(capsule, capsule_name<Form>) != 0
             ? static_cast<Form*>(PyCapsule_GetPointer(capsule, capsule_name<Form>))
             : nullptr;
}

/// Ends the export when `owner` dies, or at once if an earlier one of this memory will.
void end_with(nb::handle owner, Managed* managed) {
  using Kept = std::map<std::pair<PyObject*, void*>, Managed*>;
  static auto& kept = *new Kept;
  auto [place, fresh] = kept.emplace(std::pair(owner.ptr(), managed->tensor.data), managed);
  if (!fresh) return managed->deleter(managed);
  nb::keep_alive_cb(owner, const_cast<Kept::key_type*>(&place->first), [](void* key) noexcept {
    Managed* it = kept.extract(*static_cast<Kept::key_type*>(key)).mapped();
    it->deleter(it);
  });
}

/// An export in either form. mpi4py ends one before it has dropped the capsule, and goes on to use
/// the address for as long as it holds the array. So such an export lasts as long as the array,
/// its `owner`. A copy has none.
template <class Form>
class Offer {
 public:
  static AnyObject encapsulate(Managed* inner, nb::handle owner) {
    auto* it = new Offer(inner, owner);
    auto capsule =
        nb::steal<AnyObject>(PyCapsule_New(&it->form_, capsule_name<Form>, drop_capsule));
    PyCapsule_SetContext(capsule.ptr(), it);
    return capsule;
  }

 private:
  Offer(Managed* inner, nb::handle owner) : inner_(inner), owner_(owner.inc_ref()) {
    if constexpr (std::same_as<Form, Managed>) form_.flags = inner->flags;
    form_.tensor = inner->tensor;
    form_.context = this;
    form_.deleter = [](Form* self) {
      auto* it = static_cast<Offer*>(self->context);
      if (it->half_ended_.exchange(true)) it->end();
    };
  }

  static void drop_capsule(PyObject* capsule) {
    auto* it = static_cast<Offer*>(PyCapsule_GetContext(capsule));
    const nb::object owner = nb::steal(it->owner_);
    if (it->half_ended_.exchange(true)) {
      if (!owner.is_valid()) return it->end();
      end_with(owner, std::unique_ptr<Offer>(it)->inner_);
    } else if (tensor_in<Form>(capsule) != nullptr) {
      it->end();
    }
  }

  void end() {
    inner_->deleter(inner_);
    delete this;
  }

  Form form_{};
  Managed* inner_;
  nb::handle owner_;
  /// Whether one of the capsule and the consumer has let go.
  std::atomic<bool> half_ended_ = false;
};

bool is_cuda(std::int32_t type) { return type == DeviceId::cuda || type == DeviceId::cuda_managed; }

void wait_or_end(Device device, Managed* managed) {
  try {
    Stream::current(device).synchronize();
  } catch (...) {
    managed->deleter(managed);
    throw;
  }
}

AnyObject export_array(nb::pointer_and_handle<Array> object, std::optional<std::intptr_t> stream,
                       std::optional<Pair> max_version, std::optional<Pair> dl_device,
                       std::optional<bool> copy) {
  const Array& self = *object.p;
  const DeviceId own = dlpack::id_of(self);
  const DeviceId wanted = dl_device ? DeviceId{dl_device->first, dl_device->second} : own;
  const Device target = wanted == own ? self.device() : dlpack::device_of(wanted);
  const bool views =
      target != self.device() && wanted.type == DeviceId::cpu && is_unified(self) && copy != true;
  const bool moves = target != self.device() && !views;
  const bool versioned = max_version && max_version->first >= 1;
  if (moves && copy == false)
    throw Error(ErrorKind::buffer, "__dlpack__: " + target.name() + " needs a copy");
  if (!versioned && !moves && copy != true && self.mutability() == Mutability::read_only)
    throw Error(ErrorKind::buffer,
                "__dlpack__: a read-only view needs max_version=(1, 0), or a copy");
  if (stream && (!is_cuda(wanted.type) ? stream != -1 : *stream == 0 || *stream < -1))
    throw Error(ErrorKind::value,
                "__dlpack__: " + std::to_string(*stream) + " is not a stream of " + target.name());
  // Such a consumer orders nothing, and takes the handle for an address.
  const bool unordered = stream == -1 && wanted.type != DeviceId::cpu;
  if (unordered && wanted.type != DeviceId::cuda_managed)
    nb::module_::import_("ndgpu._sharing").attr("refuse_what_mpi_cannot_reach")(target);
  Managed* managed = nullptr;
  {
    const Released released;
    const Array lent = views          ? host_view(self)
                       : moves        ? self.to_device(target)
                       : copy == true ? self.copy()
                                      : self;
    managed = reinterpret_cast<Managed*>(to_dlpack(lent, stream.value_or(1)));
    if (unordered) wait_or_end(target, managed);
  }
  if (moves || copy == true) managed->flags = Managed::copied;
  const nb::handle owner = moves || copy == true ? nb::handle() : object.h;
  return versioned ? Offer<Managed>::encapsulate(managed, owner)
                   : Offer<Unversioned>::encapsulate(managed, owner);
}

/// The optional arguments of `__dlpack__` that an import passes to the producer.
struct ImportRequest {
  std::optional<Pair> dl_device;
  std::optional<bool> copy;
};

bool is_supported(std::int32_t type) {
  return is_cuda(type) || type == DeviceId::cpu || type == DeviceId::cuda_host ||
         type == DeviceId::opencl;
}

/// Calls `__dlpack__`, with fewer arguments each time that the producer refuses them.
nb::object request_capsule(nb::handle object, std::int32_t source_type,
                           const ImportRequest& request) {
  const nb::object method = object.attr("__dlpack__");
  const nb::object stream = is_cuda(source_type) ? nb::cast(1) : nb::none();
  if (request.dl_device || request.copy) {
    try {
      return method("stream"_a = request.dl_device ? nb::none() : stream,
                    "max_version"_a = Pair(1, 0), "dl_device"_a = request.dl_device,
                    "copy"_a = request.copy);
    } catch (const nb::python_error& error) {
      // A copy that the producer cannot make is made after the import.
      const bool can_copy = request.copy != false && is_supported(source_type);
      if (!error.matches(PyExc_TypeError) && !can_copy) throw;
    }
  }
  try {
    return method("stream"_a = stream, "max_version"_a = Pair(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return method("stream"_a = stream);
  }
}

bool is_aligned(const dlpack::Tensor& tensor) {
  const std::uintptr_t start =
      tensor.device.type == DeviceId::opencl ? 0 : std::bit_cast<std::uintptr_t>(tensor.data);
  return (start + tensor.byte_offset) % itemsize(dlpack::dtype_of(tensor)) == 0;
}

/// A copy of elements that are not aligned. It is made from a view of their bytes.
Array copy_unaligned(const dlpack::Tensor& tensor) {
  if (tensor.rank < 0 || tensor.rank >= max_rank) {
    throw Error(ErrorKind::buffer,
                std::format("from_dlpack: cannot copy an unaligned array of {} axes", tensor.rank));
  }
  const DType dtype = dlpack::dtype_of(tensor);
  ForeignMemory bytes{.handle = tensor.data,
                      .byte_offset = static_cast<std::int64_t>(tensor.byte_offset),
                      .shape = Dims(std::span(tensor.shape, tensor.rank)),
                      .dtype = uint8,
                      .writable = false};
  bytes.shape.push_back(itemsize(dtype));
  if (tensor.strides != nullptr) {
    Dims& strides = bytes.strides.emplace(std::span(tensor.strides, tensor.rank));
    for (std::int64_t& stride : strides) stride *= itemsize(dtype);
    strides.push_back(1);
  }
  const Released released;
  const Array aligned = wrap(bytes, dlpack::device_of(tensor.device)).copy();
  return squeeze(view_as(aligned, dtype), {-1}).copy();
}

/// `target` is the device that the caller will move the result to, if any.
Array import_tensor(nb::handle object, MaybeDevice target, bool must_copy, bool may_copy) {
  if (!target && !must_copy) {
    if (auto array = import_by_table(object)) return std::move(*array);
  }
  const auto [type, number] = nb::cast<Pair>(object.attr("__dlpack_device__")());
  // Memory that no driver here can reach comes by way of the host.
  const bool needs_host = target && (*target == Device("cpu") || !is_supported(type));
  const auto copy = must_copy || !may_copy ? std::optional(must_copy) : std::nullopt;
  const nb::object capsule = request_capsule(
      object, type, {needs_host ? std::optional(Pair(DeviceId::cpu, 0)) : std::nullopt, copy});
  auto* old = tensor_in<Unversioned>(capsule.ptr());
  // Until it is taken, the capsule still owns what this wraps.
  std::unique_ptr<Managed> wrapper(old != nullptr ? rewrap(old) : nullptr);
  Managed* managed = wrapper ? wrapper.get() : tensor_in<Managed>(capsule.ptr());
  if (managed == nullptr) throw Error(ErrorKind::buffer, "from_dlpack: the object gave no tensor");
  if (may_copy && managed->major == 1 && !is_aligned(managed->tensor) &&
      (must_copy || (target && target != dlpack::device_of(managed->tensor.device))))
    return copy_unaligned(managed->tensor);
  Array array = from_dlpack(reinterpret_cast<DLManagedTensorVersioned*>(managed));
  PyCapsule_SetName(capsule.ptr(),
                    wrapper.release() != nullptr ? "used_dltensor" : "used_dltensor_versioned");
  return array;
}

}  // namespace

Array import_array(nb::handle object) { return import_tensor(object, {}, false, false); }

void bind_dlpack(nb::module_& module, nb::class_<Array>& type) {
  bind_exchange_table(type);
  type.def("__dlpack__", export_array, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Array& self) {
        const DeviceId id = dlpack::id_of(self);
        return Pair(id.type, id.number);
      });
  module.def(
      "from_dlpack",
      [](const AnyObject& x, const DeviceLike& device, std::optional<bool> copy) {
        const bool copies = copy.value_or(false);
        const bool may_copy = copy.value_or(true);
        const MaybeDevice requested = to_device(device);
        const Array shared =
            as_array(x) != nullptr ? *as_array(x) : import_tensor(x, requested, copies, may_copy);
        const Device target = requested.value_or(shared.device());
        if (target != shared.device() && !may_copy)
          throw Error(ErrorKind::buffer, "from_dlpack: " + target.name() + " needs a copy");
        const Released released;
        return target == shared.device() && copies ? shared.astype(shared.dtype())
                                                   : shared.to_device(target);
      },
      "x"_a, nb::kw_only(), "device"_a = nb::none(), "copy"_a = nb::none(),
      "An array over another library's memory. While it lives, operations on it run at once.");
}

}  // namespace ndgpu::python
