// Stops work on the CPU where no progress is reported, as in a plan's run: for a binding's Ctrl-C, say.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <functional>

namespace rowmill {

/// While one lives, this thread's calls on the CPU call `check` between their tasks. What that throws ends
/// the call, and leaves a plan fit to run again.
class interruption_scope {
 public:
  explicit interruption_scope(std::function<void()> check);
  interruption_scope(const interruption_scope&) = delete;
  interruption_scope& operator=(const interruption_scope&) = delete;
  ~interruption_scope();

  /// Calls that of this thread's innermost scope, if there is one.
  static void check();

 private:
  std::function<void()> check_;
  const interruption_scope* outer_;
};

}  // namespace rowmill
