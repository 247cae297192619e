// A nest of Python objects, taken apart into its arrays and a template that puts it together again.
#pragma once

#include "convert.hpp"

namespace ndgpu::python {

class Structure {
 public:
  /// For each object other than a plain container, a scalar or an array, `split_object` returns
  /// the tuple from which `ndgpu._capture_objects.join_object` rebuilds it, or None to keep it as
  /// it is. The objects whose ids are in the set `external_ids`, if given, are kept too.
  Structure(nb::handle root, nb::handle split_object, nb::handle external_ids = {});

  /// The arrays, in the order in which `build` takes them. The structure then holds none.
  Arrays take_arrays() { return std::move(arrays_); }
  /// Equal for two structures that differ only in their arrays.
  const std::string& key() const { return key_; }
  /// The objects that are kept as they are, which the key identifies by address.
  nb::list list_opaque_objects() const;
  /// Whether the keys are equal, and so are the views that the arrays are.
  bool equals(const Structure& other) const;

  nb::object build(const Arrays& arrays) const;
  /// For the garbage collector.
  int traverse(visitproc visit, void* context) const;

 private:
  enum class Kind : char { array, scalar, opaque, tuple, list, dict, named_tuple, split_object };
  /// In prefix order. A dict's children are its keys and values by turns.
  struct Node {
    Kind kind;
    Py_ssize_t child_count;
    /// A leaf's value, or a named tuple's type.
    nb::object object;
  };
  struct Cursor {
    size_t node = 0;
    size_t array = 0;
  };

  void add(nb::handle object, int depth);
  void add_node(Kind kind, Py_ssize_t child_count = 0, nb::handle object = {});
  void add_scalar(nb::handle object);
  void add_object(nb::handle object, int depth);
  nb::object build_node(const Arrays& arrays, Cursor& cursor) const;

  std::vector<Node> nodes_;
  Arrays arrays_;
  std::string key_;
  // Only for the constructor.
  nb::handle split_object_;
  nb::handle external_ids_;
  std::vector<PyObject*> open_objects_;
};

/// Whether it is a plain list or tuple, or a named tuple.
bool is_sequence(nb::handle object);

}  // namespace ndgpu::python
