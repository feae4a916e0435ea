// The floating-point mode: rounding, the treatment of subnormals, and traps. The library's calls compute in
// the default one. A binding that converts numbers before a call does so in it too.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cfenv>

namespace rowmill {

/// Puts this thread in the default mode until the end of the scope. Inside another, it does nothing.
class default_fp_mode {
 public:
  default_fp_mode() noexcept;
  default_fp_mode(const default_fp_mode&) = delete;
  default_fp_mode& operator=(const default_fp_mode&) = delete;
  ~default_fp_mode();

 private:
  friend class callers_fp_mode;

  void enter() noexcept;
  void leave() noexcept;

  femode_t callers_{};
};

}  // namespace rowmill
