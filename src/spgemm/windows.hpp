// Lays the windows of a cut over the operands.
#pragma once

#include <cstdint>
#include <vector>

#include "spgemm/cut.hpp"

namespace rowmill::spgemm {

/// Some rows and columns of C.
struct window {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  column_range columns{};      ///< Of B as prepared.
  std::int64_t b_entries = 0;  ///< In those columns.
  double share = 1;            ///< Of the whole product's work, roughly.

  // Known once it is counted.
  window_size size{};
  std::int64_t entries_before = 0;  ///< In all earlier windows.
};

/// Ranges of rows, each with about the work that is done between two reports of progress.
std::vector<window> progress_steps(const any_executor& exec, const operands& prepared);

/// Windows that cover each entry of C once: panel after panel from the left, and in each from the top.
/// If `watched`, long work is also cut finely enough to report on and to cancel.
std::vector<window> lay_out_windows(const any_executor& exec, const operands& prepared, const cut& chosen,
                                    bool watched);

}  // namespace rowmill::spgemm
