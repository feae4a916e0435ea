// All of the masked product that sees a value. Finding which products meet the mask needs none.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/backend.hpp"

namespace rowmill::spgemm::cpu {

/// A product whose column is in the mask's row.
struct match {
  std::int64_t a_entry;
  std::int64_t b_entry;
  std::int64_t slot;  ///< Its place in the mask's row.
};

struct match_leaves {
  /// Sets sums to what they are before their first term.
  void (*clear)(void* sums, std::int64_t count) = nullptr;

  /// Adds the terms to the row's `sums`, in the order given.
  void (*add)(std::span<const match> matches, const window_values& values, void* sums) = nullptr;
};

match_leaves match_leaves_for(const window_patterns& window);

}  // namespace rowmill::spgemm::cpu
