// Captured Python functions. Each recording has guards, as a tracing compiler's has: it is replayed
// only while the Python state that the function can read is as it was.
#include <format>
#include <set>

#include "structure.hpp"

namespace ndgpu::python {
namespace {

/// After this many calls in a row that could not be replayed, the user is told why.
constexpr int misses_before_warning = 8;

/// Identity, but by value for numbers, strings, bytes, bound methods and tuples of those.
bool is_same_value(PyObject* a, PyObject* b) {
  if (a == b) return true;
  if (Py_TYPE(a) != Py_TYPE(b)) return false;
  if (PyTuple_CheckExact(a)) {
    return std::ranges::equal(std::span(PySequence_Fast_ITEMS(a), PyTuple_GET_SIZE(a)),
                              std::span(PySequence_Fast_ITEMS(b), PyTuple_GET_SIZE(b)),
                              is_same_value);
  }
  if (PyFloat_CheckExact(a)) {
    return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(a)) ==
           std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(b));
  }
  return (PyLong_CheckExact(a) || PyUnicode_CheckExact(a) || PyBytes_CheckExact(a) ||
          PyMethod_Check(a)) &&
         PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

/// The name of the first guard that fails, or null. `guards` is a list of
/// `ndgpu._capture_guards.Guard`.
nb::handle find_failed_guard(nb::handle guards) {
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(guards.ptr()); ++i) {
    PyObject* const guard = PyList_GET_ITEM(guards.ptr(), i);
    PyObject* const arguments = PyTuple_GET_ITEM(guard, 1);
    const nb::object actual =
        nb::steal(PyObject_Vectorcall(PyTuple_GET_ITEM(guard, 0), PySequence_Fast_ITEMS(arguments),
                                      PyTuple_GET_SIZE(arguments), nullptr));
    if (!actual.is_valid()) {
      // An attribute or a variable has been deleted.
      if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
      PyErr_Clear();
    }
    if (!actual.is_valid() || !is_same_value(actual.ptr(), PyTuple_GET_ITEM(guard, 2)))
      return PyTuple_GET_ITEM(guard, 3);
  }
  return {};
}

/// Keeps the garbage collector from promoting the objects made meanwhile, and at the end frees the
/// cycles among them. An array in such a cycle would pass for one that the function kept.
class GarbageScope {
 public:
  GarbageScope() = default;
  GarbageScope(const GarbageScope&) = delete;
  GarbageScope& operator=(const GarbageScope&) = delete;
  ~GarbageScope() {
    if (was_enabled_) PyGC_Enable();
  }

  static void collect() { nb::module_::import_("gc").attr("collect")(0); }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// What a recording holds beside its launches.
struct Payload {
  Structure result;
  nb::object guards;
  /// The key has their addresses, which must not be used again.
  nb::list opaque_arguments;
};

class PythonRecordings {
 public:
  AnyObject call(nb::handle function, const nb::tuple& positional, const nb::dict& named) {
    Call call{function, Structure(nb::make_tuple(positional, named), split_argument_)};
    const Arrays arrays = call.arguments.take_arrays();
    const Recordings::Outcome outcome = unlocked([&] {
      return recordings_.call(
          arrays, call.arguments.key(), [&](const Arrays& copies) { return record(call, copies); },
          [&](const void* payload) { return check_guards(call, payload); });
    });
    if (!outcome.is_replayable && call.miss_cause.empty())
      call.miss_cause = "it keeps an array that it makes";
    count_miss(call);
    return nb::steal<AnyObject>(
        static_cast<const Payload*>(outcome.rest.get())->result.build(outcome.arrays).release());
  }

  /// The guards refer to the function's globals and objects, which may refer to this.
  static int traverse(PyObject* self, visitproc visit, void* context) {
    if (const int status = visit(reinterpret_cast<PyObject*>(Py_TYPE(self)), context))
      return status;
    if (!nb::inst_ready(self)) return 0;
    for (const Payload* payload : nb::inst_ptr<PythonRecordings>(self)->payloads_) {
      for (PyObject* object : {payload->guards.ptr(), payload->opaque_arguments.ptr()}) {
        if (const int status = visit(object, context)) return status;
      }
      if (const int status = payload->result.traverse(visit, context)) return status;
    }
    return 0;
  }

 private:
  struct Call {
    nb::handle function;
    Structure arguments;
    /// Why Python's state kept this call or the next from being a replay, if it did.
    std::string miss_cause{};
  };

  static bool check_guards(Call& call, const void* payload) {
    const nb::handle guards = static_cast<const Payload*>(payload)->guards;
    // The list never changes, so its size can be read without Python's lock.
    if (PyList_GET_SIZE(guards.ptr()) == 0) return true;
    const Acquired held;
    const nb::handle name = find_failed_guard(guards);
    if (name) call.miss_cause = std::format("{} changes between calls", nb::str(name).c_str());
    return !name;
  }

  /// The function gets copies of the containers, so a change to one would be lost.
  nb::object call_on_copies(const Call& call, const Arrays& copies) const {
    const nb::object nest = call.arguments.build(copies);
    const nb::tuple positional(nest[0]);
    const nb::dict named(nest[1]);
    std::vector<std::tuple<nb::object, nb::handle, Structure>> originals;
    const auto save = [&](nb::object name, nb::handle argument) {
      originals.emplace_back(std::move(name), argument, Structure(argument, split_argument_));
    };
    for (size_t i = 0; i < positional.size(); ++i) save(nb::int_(i), positional[i]);
    for (const auto [name, argument] : named) save(nb::repr(name), argument);
    nb::object result = call_python(call.function, positional, named);
    for (const auto& [name, argument, original] : originals) {
      if (as_array(argument) != nullptr || original.equals(Structure(argument, split_argument_)))
        continue;
      throw Error(ErrorKind::value,
                  std::format("capture: the function changes the items or attributes of argument "
                              "{}, a {}, which a replay would not; return the new values, or write "
                              "into the arrays, as in `p[\"w\"][...] = w`",
                              nb::str(name).c_str(), nb::inst_name(argument).c_str()));
    }
    return result;
  }

  Recordings::Outcome record(Call& call, const Arrays& copies) {
    const Acquired held;
    nb::list opaque_arguments = call.arguments.list_opaque_objects();
    const nb::object state = nb::module_::import_("ndgpu._capture_guards")
                                 .attr("ReachableState")(call.function, opaque_arguments);
    const GarbageScope garbage;
    Structure result(call_on_copies(call, copies), objects_.attr("split_result"),
                     state.attr("object_ids"));
    GarbageScope::collect();

    nb::handle changed = find_failed_guard(state.attr("guards"));
    if (!changed) changed = find_failed_guard(state.attr("generator_guards"));
    const auto cause = changed ? std::format("it changes {}", nb::str(changed).c_str())
                               : nb::cast<std::string>(state.attr("unguardable_cause"));
    if (!cause.empty()) call.miss_cause = cause;

    Arrays arrays = result.take_arrays();
    const auto release = [this](const Payload* payload) {
      if (!nb::is_alive()) return;
      const Acquired again;
      payloads_.erase(payload);
      delete payload;
    };
    const std::shared_ptr<const Payload> payload(
        new Payload{std::move(result), state.attr("guards"), std::move(opaque_arguments)}, release);
    payloads_.insert(payload.get());
    return {std::move(arrays), payload, cause.empty()};
  }

  void count_miss(const Call& call) {
    miss_count_ = call.miss_cause.empty() ? 0 : miss_count_ + 1;
    if (miss_count_ != misses_before_warning) return;
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2,
                         "capture: the function is recorded again in every call, since %s",
                         call.miss_cause.c_str()) != 0)
      throw nb::python_error();
  }

  nb::object objects_ = nb::module_::import_("ndgpu._capture_objects");
  nb::object split_argument_ = objects_.attr("split_argument");
  // These two are guarded by Python's lock.
  std::int64_t miss_count_ = 0;
  std::set<const Payload*> payloads_;
  /// Destroyed first, since that updates `payloads_`.
  Recordings recordings_;
};

}  // namespace

Arrays arrays_in(nb::handle object) {
  if (const Array* array = as_array(object)) return {*array};
  Arrays arrays;
  if (!is_sequence(object) && !PyDict_CheckExact(object.ptr())) return arrays;
  if (Py_EnterRecursiveCall(" while looking for arrays") != 0) throw nb::python_error();
  const std::unique_ptr<Arrays, void (*)(Arrays*)> leaving(
      &arrays, [](Arrays*) { Py_LeaveRecursiveCall(); });
  for (const nb::handle part : is_sequence(object) ? nb::borrow(object) : object.attr("values")()) {
    for (Array& it : arrays_in(part)) arrays.push_back(std::move(it));
  }
  return arrays;
}

void bind_capture(nb::module_& module) {
  static const PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void*>(PythonRecordings::traverse)}, {0, nullptr}};
  nb::class_<PythonRecordings>(module, "_Recordings", nb::type_slots(slots))
      .def(nb::init())
      .def("call", &PythonRecordings::call, "function"_a, "positional"_a, "named"_a);
}

}  // namespace ndgpu::python
