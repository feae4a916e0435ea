// Lets other Python threads run while the library works.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <utility>

namespace rowmill::python {

/// Gives up the interpreter's lock until the end of the scope.
class released_gil {
 public:
  released_gil() = default;
  released_gil(const released_gil&) = delete;
  released_gil& operator=(const released_gil&) = delete;
  ~released_gil() { take_back(); }

  /// Calls `function` with the lock held, on the thread that gave it up.
  template <class Function>
  auto holding(Function function) {
    struct release_again {
      ~release_again() { PyEval_SaveThread(); }
    };
    take_back();
    const release_again afterwards;
    return function();
  }

 private:
  void take_back() noexcept {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // An interpreter that is exiting unwinds its daemon threads here, which would abort the process.
      while (true) pause();
    }
  }

  PyThreadState* state_ = PyEval_SaveThread();
};

/// An interpreter that is exiting unwinds its daemon threads. This one then waits for the end, as in
/// `released_gil`.
template <class Function>
auto unless_exiting(Function function) {
  try {
    return function();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// Calls `function` with the lock held, on any thread.
template <class Function>
auto with_gil(Function function) {
  struct release_afterwards {
    PyGILState_STATE before = unless_exiting(PyGILState_Ensure);
    ~release_afterwards() { PyGILState_Release(before); }
  };
  const release_afterwards lock;
  return unless_exiting(std::move(function));
}

}  // namespace rowmill::python
