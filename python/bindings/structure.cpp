// Takes nests of Python objects apart, and puts them together again.
#include "structure.hpp"

namespace ndgpu::python {
namespace {

constexpr int max_depth = 128;

template <class T>
void append_bytes(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

bool is_sequence(nb::handle object) {
  return PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr()) ||
         (PyTuple_Check(object.ptr()) && nb::hasattr(object, "_make"));
}

Structure::Structure(nb::handle root, nb::handle split_object, nb::handle external_ids)
    : split_object_(split_object), external_ids_(external_ids) {
  constexpr size_t usual_node_count = 16;
  nodes_.reserve(usual_node_count);
  arrays_.reserve(usual_node_count / 4);
  key_.reserve(4 * usual_node_count);
  add(root, 0);
}

void Structure::add_node(Kind kind, Py_ssize_t child_count, nb::handle object) {
  nodes_.push_back({kind, child_count, nb::borrow(object)});
  key_ += static_cast<char>(kind);
  if (kind >= Kind::tuple) append_bytes(key_, static_cast<std::int32_t>(child_count));
  if (kind == Kind::opaque || kind == Kind::named_tuple)
    append_bytes(key_, std::bit_cast<std::uintptr_t>(object.ptr()));
}

void Structure::add(nb::handle object, int depth) {
  PyObject* const it = object.ptr();
  if (depth > max_depth)
    throw Error(ErrorKind::value, "capture: the containers are nested too deeply");
  if (const Array* array = as_array(object)) {
    arrays_.push_back(*array);
    add_node(Kind::array);
  } else if (object.is_none() ||
             (external_ids_ && nb::borrow<nb::set>(external_ids_)
                                   .contains(nb::int_(std::bit_cast<std::uintptr_t>(it))))) {
    add_node(Kind::opaque, 0, object);
  } else if (is_sequence(object)) {
    const Kind kind = PyTuple_CheckExact(it)  ? Kind::tuple
                      : PyList_CheckExact(it) ? Kind::list
                                              : Kind::named_tuple;
    // A list is copied, since another thread may change it while `split_object` runs.
    const nb::tuple items = kind == Kind::tuple ? nb::borrow<nb::tuple>(it) : nb::tuple(object);
    add_node(kind, std::ssize(items), kind == Kind::named_tuple ? object.type() : nb::handle());
    for (const nb::handle item : items) add(item, depth + 1);
  } else if (PyDict_CheckExact(it)) {
    add_node(Kind::dict, 2 * PyDict_GET_SIZE(it));
    if (PyDict_GET_SIZE(it) == 0) return;
    for (const nb::handle item : nb::borrow<nb::dict>(it).items()) {
      add(PyTuple_GET_ITEM(item.ptr(), 0), depth + 1);
      add(PyTuple_GET_ITEM(item.ptr(), 1), depth + 1);
    }
  } else if (PyUnicode_CheckExact(it) || PyBytes_CheckExact(it) || PySlice_Check(it) ||
             PyRange_Check(it) || as_scalar(object)) {
    add_scalar(object);
  } else {
    add_object(object, depth);
  }
}

void Structure::add_scalar(nb::handle object) {
  add_node(Kind::scalar, 0, object);
  append_bytes(key_, std::bit_cast<std::uintptr_t>(object.type().ptr()));
  if (PyFloat_CheckExact(object.ptr())) return append_bytes(key_, PyFloat_AS_DOUBLE(object.ptr()));
  const auto text = nb::cast<std::string>(nb::repr(object));
  append_bytes(key_, text.size());
  key_ += text;
}

void Structure::add_object(nb::handle object, int depth) {
  if (!external_ids_ && open_objects_.empty() && nb::isinstance(object, known.numpy_array)) {
    throw Error(ErrorKind::type,
                "capture: a replay would not see a NumPy array's values; use asarray outside the "
                "function");
  }
  // A cycle ends at the object itself.
  const nb::object parts =
      std::ranges::contains(open_objects_, object.ptr()) ? nb::none() : split_object_(object);
  if (parts.is_none()) return add_node(Kind::opaque, 0, object);
  add_node(Kind::split_object, 1);
  open_objects_.push_back(object.ptr());
  add(parts, depth + 1);
  open_objects_.pop_back();
}

nb::list Structure::list_opaque_objects() const {
  nb::list objects;
  for (const Node& node : nodes_) {
    if (node.kind == Kind::opaque || node.kind == Kind::named_tuple) objects.append(node.object);
  }
  return objects;
}

bool Structure::equals(const Structure& other) const {
  return key_ == other.key_ &&
         std::ranges::equal(arrays_, other.arrays_, [](const Array& a, const Array& b) {
           return a.storage() == b.storage() && a.dtype() == b.dtype() && a.layout() == b.layout();
         });
}

nb::object Structure::build(const Arrays& arrays) const {
  Cursor cursor;
  return build_node(arrays, cursor);
}

nb::object Structure::build_node(const Arrays& arrays, Cursor& cursor) const {
  const Node& node = nodes_[cursor.node++];
  if (node.kind == Kind::array) return make_object([&] { return arrays.at(cursor.array++); });
  if (node.kind == Kind::scalar || node.kind == Kind::opaque) return node.object;
  nb::object children = nb::steal(PyTuple_New(node.child_count));
  if (!children.is_valid()) throw nb::python_error();
  for (Py_ssize_t i = 0; i < node.child_count; ++i)
    PyTuple_SET_ITEM(children.ptr(), i, build_node(arrays, cursor).release().ptr());
  switch (node.kind) {
    case Kind::list: return nb::list(nb::handle(children));
    case Kind::named_tuple: return node.object.attr("_make")(children);
    case Kind::split_object:
      return nb::module_::import_("ndgpu._capture_objects").attr("join_object")(*children[0]);
    case Kind::dict: {
      nb::dict items;
      for (Py_ssize_t i = 0; i < node.child_count; i += 2)
        items[nb::object(children[i])] = children[i + 1];
      return items;
    }
    default: return children;
  }
}

int Structure::traverse(visitproc visit, void* context) const {
  for (const Node& node : nodes_) {
    if (const int status = node.object ? visit(node.object.ptr(), context) : 0) return status;
  }
  return 0;
}

}  // namespace ndgpu::python
