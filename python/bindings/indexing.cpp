// `x[key]`, `x[key] = value`, and iteration.
#include "convert.hpp"
#include "slots.hpp"

namespace ndgpu::python {
namespace {

std::optional<std::int64_t> to_bound(PyObject* bound) {
  return bound == Py_None ? std::nullopt : std::optional(to_integer(bound, nullptr));
}

bool is_integer(nb::handle key) {
  if (PyLong_CheckExact(key.ptr())) return true;
  if (PyBool_Check(key.ptr()) || PyIndex_Check(key.ptr()) == 0) return false;
  const Array* array = as_array(key);
  if (array != nullptr && array->ndim() > 0) return false;
  if (!nb::hasattr(key, "dtype")) return true;
  const auto kind = nb::cast<std::string>(key.attr("dtype").attr("kind"));
  return to_dims(key.attr("shape")).empty() && (kind == "i" || kind == "u");
}

/// Whether a part of `key`, which has no array with axes, is a 0-d array rather than a scalar. That
/// selects what an integer does, but as an advanced index.
bool has_zero_dimensional_array(nb::handle key) {
  if (PyTuple_Check(key.ptr())) {
    const std::span parts(&PyTuple_GET_ITEM(key.ptr(), 0), PyTuple_GET_SIZE(key.ptr()));
    return std::ranges::any_of(parts, has_zero_dimensional_array);
  }
  if (PyLong_CheckExact(key.ptr()) || PySlice_Check(key.ptr())) return false;
  const Array* array = as_array(key);
  return array != nullptr ? array->mutability() != Mutability::value
                          : nb::isinstance(key, known.numpy_array);
}

ArrayObject get_item(nb::handle self, nb::handle key) {
  const Array& array = *as_array(self);
  const Key indices(key, array.device());
  return make_object([&] {
    if (indices.has_array()) return unlocked([&] { return Array(array.index(indices.parts())); });
    Array selected = array.index(indices.parts());
    if (selected.storage() == array.storage() && has_zero_dimensional_array(key))
      selected = selected.copy();
    return selected;
  });
}

/// Calls `use` with `value` as what `destination` is to be given.
template <class Use>
void with_source(const Array& destination, nb::handle value, const Use& use) {
  if (const Array* array = as_array(value)) {
    use(*array);
  } else if (const auto scalar = as_scalar(value)) {
    use(*scalar);
  } else {
    use(to_array(value, destination.dtype(), destination.device()));
  }
}

void fill(const Array& self, nb::handle value) {
  with_source(self, value, [&](const Operand& source) { assign(self, source); });
}

bool is_mask(nb::handle key) { return as_array(key) != nullptr && as_array(key)->dtype() == bool_; }

void set_item(Array& self, nb::handle key, nb::handle value) {
  if (self.mutability() == Mutability::value && is_mask(key)) [[unlikely]] {
    // SciPy and Dask patch a result so. The object gets another value, and the old one stays.
    Array changed = full({}, self);
    set_item(changed, key, value);
    self = ravel(changed)(0);
    return;
  }
  const Key indices(key, self.device());
  with_source(self, value, [&](const Operand& source) {
    if (!indices.has_array()) return assign_at(self, indices.parts(), source);
    const Released released;
    const auto* only =
        indices.parts().size() == 1 ? std::get<ArrayIndex>(indices.parts().front()).array : nullptr;
    if (only != nullptr && only->dtype() == bool_) return assign_where(self, *only, source);
    assign_at(self, indices.parts(), source);
  });
}

int set_slot(PyObject* self, PyObject* key, PyObject* value) noexcept {
  try {
    if (value == nullptr)
      throw Error(ErrorKind::value, "del: an array's elements cannot be deleted");
    set_item(*nb::inst_ptr<Array>(self), key, value);
    return 0;
  } catch (...) {
    raise_current_exception();
    return -1;
  }
}

}  // namespace

Key::Key(nb::handle key, Device device)
    : count_(PyTuple_Check(key.ptr()) ? PyTuple_GET_SIZE(key.ptr()) : 1) {
  if (count_ > few_.size()) many_.resize(count_);
  Index* const parts = count_ > few_.size() ? many_.data() : few_.data();
  for (std::size_t i = 0; i < count_; ++i)
    parts[i] = convert(PyTuple_Check(key.ptr()) ? PyTuple_GET_ITEM(key.ptr(), i) : key, device);
}

Index Key::convert(nb::handle part, Device device) {
  if (PySlice_Check(part.ptr())) {
    const auto* slice = reinterpret_cast<const PySliceObject*>(part.ptr());
    return Slice{to_bound(slice->start), to_bound(slice->stop), to_bound(slice->step)};
  }
  if (part.is_none()) return newaxis;
  if (part.is(Py_Ellipsis)) return ellipsis;
  if (is_integer(part)) return to_integer(part, PyExc_IndexError);
  return arrays_.emplace_front(to_indices(part, device));
}

void bind_indexing(nb::class_<Array>& type) {
  type.def("__getitem__", get_item, "key"_a.none())
      .def(
          "__setitem__",
          [](Array& self, nb::handle key, const ArrayLike& value) { set_item(self, key, value); },
          "key"_a.none(), "value"_a)
      .def(
          "fill", [](const Array& self, const ArrayLike& value) { fill(self, value); }, "value"_a)
      .def("__iter__", [](nb::pointer_and_handle<Array> self) {
        if (self.p->ndim() == 0)
          throw Error(ErrorKind::type, "iter: a 0-d array has no elements to go through");
        return nb::steal<nb::typed<nb::iterator, Array>>(PySeqIter_New(self.h.ptr()));
      });
  known.array->tp_as_mapping->mp_subscript = slot<get_item>;
  known.array->tp_as_mapping->mp_ass_subscript = set_slot;
}

}  // namespace ndgpu::python
