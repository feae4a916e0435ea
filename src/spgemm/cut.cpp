// Rows are cut first, which costs next to nothing. Columns are cut only if that is not enough: each panel is
// a copy of part of B, each reads all of A again, and their windows cannot be written in place.
#include "spgemm/cut.hpp"

#include <algorithm>

#include "core/byte_sizes.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

/// Every window costs launches and a look at all of B, so memory is never saved by cutting finer than this.
constexpr std::int64_t most_row_windows = 1024;
constexpr std::int64_t fewest_window_rows = 64;
constexpr std::int64_t most_panels = 64;

window_needs needs_within(const any_executor& exec, const operands& prepared, const window_bounds& bounds) {
  window_patterns window =
      patterns_of(prepared.a, 0, bounds.rows, prepared.a.nnz, prepared.b, prepared.semiring);
  window.b.cols = bounds.cols;
  window.b.nnz = bounds.b_entries;
  return dispatch_executor(exec, [&](const auto& held) { return needs_of(held, window); });
}

/// Shares `bytes` between a panel of B, the sink and the back end.
cut share_out(const any_executor& exec, const operands& prepared, staging_cost staging, std::size_t bytes,
              window_bounds bounds) {
  const any_csr_view& b = prepared.b;
  cut result{.bounds = bounds,
             .in_panels = bounds.cols < b.cols || bounds.b_entries < b.nnz,
             .least_scratch_bytes = needs_within(exec, prepared, bounds).least_scratch_bytes};
  const bool staged = result.in_panels || staging.always;
  const std::int64_t longest_row = std::min(bounds.cols, bounds.b_entries);

  result.least_bytes = result.least_scratch_bytes + kernel_scratch_bytes(std::max(prepared.a.rows, b.rows));
  if (result.in_panels) {
    result.least_bytes += (b.rows + 1) * sizeof(std::int64_t) +
                          bounds.b_entries * (sizeof(std::int32_t) + size_of(b.value_type));
  }
  if (staged) result.least_bytes += (bounds.rows + 1) * staging.row_bytes + longest_row * staging.entry_bytes;

  std::size_t spare = less_or_zero(bytes, result.least_bytes);
  if (staged && staging.entry_bytes > 0) {
    const auto more_entries = static_cast<std::int64_t>(spare / 2 / staging.entry_bytes);
    result.bounds.c_entries = std::min(bounds.c_entries, longest_row + more_entries);
    spare -= more_entries * staging.entry_bytes;
  } else {
    result.bounds.c_entries = unbounded;
  }
  result.scratch_bytes = result.least_scratch_bytes + spare;
  return result;
}

}  // namespace

cut choose_cut(const any_executor& exec, const operands& prepared, staging_cost staging, std::size_t bytes,
               window_bounds bounds) {
  const any_csr_view& b = prepared.b;
  bounds.rows = std::min(bounds.rows, prepared.a.rows);
  bounds.cols = std::min({bounds.cols, b.cols, std::int64_t{std::numeric_limits<std::int32_t>::max()}});
  bounds.b_entries = std::min(bounds.b_entries, b.nnz);
  const window_needs needs = needs_within(exec, prepared, bounds);
  bounds.rows = std::min(bounds.rows, needs.most_rows);
  const std::int64_t fewest_rows = std::max(fewest_window_rows, prepared.a.rows / most_row_windows);
  const std::int64_t longest_column = std::min(b.rows, b.nnz);

  cut smallest{.least_bytes = std::numeric_limits<std::size_t>::max()};
  for (std::int64_t panels = 1; panels <= (staging.whole_rows ? 1 : most_panels); panels *= 2) {
    window_bounds tried = bounds;
    tried.cols = divide_up(bounds.cols, panels);
    tried.b_entries = std::min(std::max(bounds.b_entries / panels, longest_column), needs.most_b_entries);
    for (;; tried.rows = divide_up(tried.rows, 2)) {
      const cut candidate = share_out(exec, prepared, staging, bytes, tried);
      if (candidate.least_bytes <= bytes) return candidate;
      if (candidate.least_bytes < smallest.least_bytes) smallest = candidate;
      if (tried.rows <= fewest_rows) break;
    }
  }
  return smallest;
}

window_patterns patterns_of(const any_csr_view& a, std::int64_t first_row, std::int64_t rows,
                            std::int64_t a_entries, const any_csr_view& b, semiring_kind semiring) {
  return {{rows, a_entries, offsets_of(a) + first_row, a.columns, a.column_type == type_id::int64},
          {b.rows, b.cols, b.nnz, offsets_of(b), static_cast<const std::int32_t*>(b.columns)},
          result_type(semiring, a.value_type),
          semiring};
}

}  // namespace rowmill::spgemm
