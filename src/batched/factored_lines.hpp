// The factors of D on either executor, for the line solver and for the direct call. All lines take the fast
// factorisation, and those that it doubts are factored again with pivoting between their rows.
#pragma once

#include <rowmill/core/detail/fail.hpp>

#include <cstdint>

#include "batched/kernels.hpp"

namespace rowmill::batched {

class factored_lines {
 public:
  /// The layout's tables must outlive it.
  factored_lines(any_executor exec, const line_layout& layout, type_id type);

  /// Returns a row of a line that is singular to working precision, or `none_failed`. Waits for a GPU.
  [[nodiscard]] std::int64_t factor(const line_blocks& blocks);

  /// Does not wait. r may be y itself.
  void substitute(const line_update& update) const;

 private:
  /// The lines that the fast factorisation doubts, and their factors.
  struct second_factors {
    buffer places;
    buffer values;
    buffer integers;
    pivoted_lines lines;
  };

  [[nodiscard]] second_factors make_room(const bool* is_doubted) const;

  any_executor exec_;
  line_layout layout_;
  type_id type_;
  buffer factors_;
  second_factors pivoted_;
};

/// `row` is "block row 7 in line 2".
[[noreturn]] void fail_singular(const detail::phrase& row);

}  // namespace rowmill::batched
