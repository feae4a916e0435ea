#include "core/fp_mode.hpp"

// CMake undoes such flags where it sees them. This catches those put on the target itself, or in a wrapper.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    __FINITE_MATH_ONLY__
#error "rowmill gives the same bits everywhere, so it cannot be built with -ffast-math or any part of it"
#endif

namespace rowmill {
namespace {

thread_local default_fp_mode* outermost_mode = nullptr;

}  // namespace

default_fp_mode::default_fp_mode() noexcept {
  if (outermost_mode == nullptr) enter();
}

default_fp_mode::~default_fp_mode() {
  if (outermost_mode == this) leave();
}

void default_fp_mode::enter() noexcept {
  fegetmode(&callers_);
  fesetmode(FE_DFL_MODE);
  outermost_mode = this;
}

void default_fp_mode::leave() noexcept {
  outermost_mode = nullptr;
  fesetmode(&callers_);
  // The x87 unit would trap on an exception that was raised while it was masked.
  if (const int traps = fegetexcept(); traps > 0) std::feclearexcept(traps);
}

callers_fp_mode::callers_fp_mode() noexcept : left_{outermost_mode} {
  if (left_ != nullptr) left_->leave();
}

callers_fp_mode::~callers_fp_mode() {
  if (left_ != nullptr) left_->enter();
}

}  // namespace rowmill
