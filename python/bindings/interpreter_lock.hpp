// Giving up Python's lock, and taking it again.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <thread>

namespace ndgpu::python {

/// Calls what may wait for the lock. Before 3.14, a daemon thread that does so while
/// Python exits is ended by unwinding its stack, which would abort the process. It sleeps instead.
template <class Call>
[[gnu::noinline]] void surviving_exit(const Call& call) {
  struct Guard {
    ~Guard() {
      while (!returned && std::uncaught_exceptions() == exceptions)
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
    bool returned = false;
    int exceptions = std::uncaught_exceptions();
  } guard;
  call();
  guard.returned = true;
}

/// For a call that may take long, or give up the lock.
inline nanobind::object call_python(nanobind::handle function, nanobind::handle arguments,
                                    nanobind::handle named = {}) {
  PyObject* result = nullptr;
  surviving_exit([&] { result = PyObject_Call(function.ptr(), arguments.ptr(), named.ptr()); });
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

/// Other Python threads run meanwhile.
class Released {
 public:
  Released() = default;
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    surviving_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using Unlocked = nanobind::call_guard<Released>;
template <class Call>
auto unlocked(const Call& call) {
  const Released released;
  return call();
}

/// The reverse, for a thread that may or may not hold the lock.
class Acquired {
 public:
  Acquired() {
    surviving_exit([this] { state_ = PyGILState_Ensure(); });
  }
  Acquired(const Acquired&) = delete;
  Acquired& operator=(const Acquired&) = delete;
  ~Acquired() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

}  // namespace ndgpu::python
