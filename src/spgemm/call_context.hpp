// What the library's own callers may know of a product beyond its options.
#pragma once

#include <cstdint>

namespace rowmill::spgemm {

class kept_columns;

struct call_context {
  /// A product that is some rows of a larger one says which row its first is, so that it finds the diagonal.
  std::int64_t origin = 0;

  /// What earlier products found out about this B.
  kept_columns* b_columns = nullptr;
};

}  // namespace rowmill::spgemm
