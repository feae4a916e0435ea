#include "spgemm/plans/saved_windows.hpp"

#include <rowmill/core/detail/fail.hpp>

#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "core/memory_checks.hpp"
#include "sparse/operand.hpp"
#include "spgemm/sinks.hpp"

namespace rowmill::spgemm {
namespace {

window_needs needs_on(const any_executor& exec, const window_patterns& window) {
  return dispatch_executor(exec, [&](const auto& held) { return needs_of(held, window); });
}

}  // namespace

saved_windows::saved_windows(const any_executor& exec, const window_patterns& whole, std::int64_t most_rows)
    : whole_{whole} {
  const window_needs needs = needs_on(exec, whole);
  const std::int64_t most_entries = whole.b.cols > INT32_MAX ? INT32_MAX : needs.most_b_entries;
  if (whole.b.nnz > most_entries) {
    detail::fail(error_kind::overflow, "a plan's right operand has ", whole.b.nnz,
                 " entries, but this executor plans at most ", most_entries, ": call multiply instead");
  }
  window_patterns largest = whole;
  largest.a.rows = window_rows_ = std::min({whole.a.rows, most_rows, needs.most_rows});
  least_window_bytes_ = needs_on(exec, largest).least_scratch_bytes;
}

std::size_t saved_windows::least_scratch_bytes() const { return count() * least_window_bytes_; }

window_patterns saved_windows::window_from(const any_executor& exec, std::int64_t first_row) const {
  window_patterns window = whole_;
  if (count() == 1) return window;
  window.a.rows = std::min(window_rows_, whole_.a.rows - first_row);
  window.a.offsets += first_row;
  window.a.nnz =
      sparse::fetch(exec, {window.a.offsets}, window.a.rows) - sparse::fetch(exec, {window.a.offsets}, 0);
  return window;
}

std::int64_t saved_windows::form_pattern(const any_executor& exec, any_csr_arrays& c,
                                         std::size_t scratch_bytes, std::size_t bytes_per_entry) {
  const std::size_t window_bytes = scratch_bytes / count();
  in_place_sink out{exec, c};
  std::vector<window> parts;
  window_size total;
  for (std::int64_t first_row = 0; first_row < c.rows; first_row += window_rows_) {
    const window_patterns patterns = window_from(exec, first_row);
    window part{.first_row = first_row, .rows = patterns.a.rows, .entries_before = total.nnz};
    auto product =
        dispatch_executor(exec, [&](const auto& held) { return analyse(held, patterns, window_bytes); });
    part.size = product->count(out.offsets_for(part));
    out.counted(part, false);
    total = {total.products + part.size.products, total.nnz + part.size.nnz};
    if (part.size.nnz == 0) continue;
    parts.push_back(part);
    saved_.push_back({.plain = std::move(product)});
  }

  c.columns =
      std::move(allocate_together(exec, "the result's pattern", {{total.nnz, sizeof(std::int32_t)}})[0]);
  c.nnz = total.nnz;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    saved_[at].storage = out.storage_for(parts[at]);
    saved_[at].plain->fill({}, saved_[at].storage, window_bytes + (parts[at].size.nnz * bytes_per_entry));
  }
  return total.products;
}

void saved_windows::follow_pattern(const any_executor& exec, const any_csr_arrays& c,
                                   std::size_t scratch_bytes) {
  std::int64_t first_entry = 0;
  for (std::int64_t first_row = 0; first_row < c.rows; first_row += window_rows_) {
    const window_patterns patterns = window_from(exec, first_row);
    const std::int64_t end = sparse::fetch(exec, {c.offsets.data()}, first_row + patterns.a.rows);
    const mask_pattern mask{first_entry, end - first_entry, offsets_of(c) + first_row,
                            static_cast<const std::int32_t*>(c.columns.data())};
    if (mask.nnz == 0) continue;
    auto product = dispatch_executor(exec, [&](const auto& held) {
      return analyse_masked(held, patterns, mask, scratch_bytes / count());
    });
    saved_.push_back({.first_entry = first_entry, .masked = std::move(product)});
    first_entry = end;
  }
}

void saved_windows::run(const window_values& values, void* sums) const {
  for (const saved_window& window : saved_) {
    if (window.plain) {
      window_storage storage = window.storage;
      storage.values = sums;
      window.plain->refill(values, storage);
    } else {
      window.masked->run(values, {advanced(sums, window.first_entry, whole_.value_type)});
    }
  }
}

}  // namespace rowmill::spgemm
