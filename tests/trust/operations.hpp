// Every public operation, as a call on the samples. A new one goes into one of these lists, and is then tried
// with each allocation failing, beside other threads, and for keeping off the default stream.
#pragma once

#include <cstdint>
#include <vector>

#include "trust/samples.hpp"

namespace rowmill::test {

struct operation {
  const char* name;
  void (*call)(samples& given);  ///< It adds all that it gets to `given.out`.
  bool same_bits_everywhere = true;

  /// The digest of what the call gives.
  std::uint64_t operator()(samples& given) const {
    given.out.take();
    call(given);
    return given.out.take();
  }
};

std::vector<operation> product_operations();
std::vector<operation> bsr_operations();
std::vector<operation> toolbox_operations();
std::vector<operation> algebra_operations();
std::vector<operation> batched_operations();
std::vector<operation> column_operations();
std::vector<operation> host_operations();  ///< For the CPU alone.
std::vector<operation> c_operations();
std::vector<operation> compat_operations(const any_executor& exec);

/// All that this build has for the executor.
inline std::vector<operation> operations_for(const any_executor& exec) {
  std::vector<operation> all;
  const auto append = [&](const std::vector<operation>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  for (const auto list : {product_operations, bsr_operations, toolbox_operations, algebra_operations,
                          batched_operations, column_operations})
    append(list());
  if (exec.cpu() != nullptr) append(host_operations());
#if ROWMILL_HAS_C
  append(c_operations());
  append(compat_operations(exec));
#endif
  return all;
}

}  // namespace rowmill::test
