// How a semiring's operators reach kernels that are compiled once for all semirings. Those call static
// functions, from deep inside their loops, so the operators are a property of the running thread. On the CPU
// that is a thread-local variable. A GPU's thread can read one number that its launch chose freely: the size
// of its dynamic shared memory, whose low bits therefore carry them.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/sparse/semiring.hpp>

#include <utility>

namespace rowmill::spgemm {

/// Binds a semiring's operators to this thread, and to the kernels that it launches, until it ends.
class bound_operators {
 public:
  /// The most that `tagged` adds.
  static constexpr int max_tag_bytes = 64;

  explicit bound_operators(semiring_operators operators)
      : outer_{std::exchange(bound_tag, (static_cast<unsigned>(operators.multiplication) * additions) +
                                            static_cast<unsigned>(operators.addition))} {}
  bound_operators(const bound_operators&) = delete;
  bound_operators& operator=(const bound_operators&) = delete;
  ~bound_operators() { bound_tag = outer_; }

  ROWMILL_FUNCTION static addition_kind addition() { return static_cast<addition_kind>(tag() % additions); }
  ROWMILL_FUNCTION static multiplication_kind multiplication() {
    return static_cast<multiplication_kind>(tag() / additions);
  }

  /// The dynamic shared memory to launch with, for a kernel that uses so many bytes of it.
  static int tagged(int shared_bytes) {
    return bound_tag == 0 ? shared_bytes
                          : ((shared_bytes + tags - 1) / tags * tags) + static_cast<int>(bound_tag);
  }

 private:
  static constexpr unsigned additions = 4;
  static constexpr int tags = max_tag_bytes / 2;

  ROWMILL_FUNCTION static unsigned tag() {
#ifdef __CUDA_ARCH__
    unsigned bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes % tags;
#else
    return bound_tag;
#endif
  }

  static constinit inline thread_local unsigned bound_tag = 0;
  unsigned outer_;
};

}  // namespace rowmill::spgemm
