// Decides, from sizes alone, how large a window may be and how the workspace is shared out.
#pragma once

#include <rowmill/parallel/detail/index_box.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>

#include "spgemm/backend.hpp"
#include "spgemm/operands.hpp"

namespace rowmill::spgemm {

using detail::divide_up;

inline constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

/// The most that one window may take in.
struct window_bounds {
  std::int64_t rows = unbounded;
  std::int64_t cols = unbounded;       ///< Of B as prepared.
  std::int64_t b_entries = unbounded;  ///< In those columns; never less than one column could hold.
  std::int64_t c_entries = unbounded;  ///< Where a sink holds the window apart. A single row may hold more.
  bool prunes_at_any_cost = false;     ///< For tests: a threshold prunes even where that cannot pay.
  bool halves_in_strips = false;       ///< For tests: a triangle takes strips of `rows` rows, likewise.
};

/// What a sink holds for a window that it does not write in place.
struct staging_cost {
  std::size_t row_bytes = sizeof(std::int64_t);
  std::size_t entry_bytes = 0;
  bool always = false;      ///< Even if windows span all columns.
  bool whole_rows = false;  ///< It holds whole rows anyway, so cutting columns would save little.
};

struct cut {
  window_bounds bounds{};
  bool in_panels = false;               ///< Windows span only some of the columns.
  std::size_t least_scratch_bytes = 0;  ///< What the back end needs for the largest window.
  std::size_t scratch_bytes = 0;        ///< What the back end may hold.
  std::size_t least_bytes = 0;          ///< The smallest workspace in which this cut works.
};

/// The coarsest cut within `bounds` that fits a workspace of `bytes`, or else the one that needs least.
cut choose_cut(const any_executor& exec, const operands& prepared, staging_cost staging, std::size_t bytes,
               window_bounds bounds = {});

/// `rows` rows of A from `first_row` on, which hold `a_entries`, and all of B.
window_patterns patterns_of(const any_csr_view& a, std::int64_t first_row, std::int64_t rows,
                            std::int64_t a_entries, const any_csr_view& b,
                            semiring_kind semiring = semiring_kind::plus_times);

}  // namespace rowmill::spgemm
