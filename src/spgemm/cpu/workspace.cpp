#include "spgemm/cpu/workspace.hpp"

#include <algorithm>

#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {
namespace {

std::byte* first_line(void* memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  return static_cast<std::byte*>(memory) + (whole_lines(address) - address);
}

/// Calls `place(pointer, bytes)` for each array.
template <class Place>
void for_each_array(workspace& space, workspace_limits limits, type_id value_type, Place place) {
  const auto typed = [&]<class T>(T*& pointer, std::int64_t count) { place(pointer, count * sizeof(T)); };
  const std::int64_t products = limits.sorted_products + overrun;
  const std::int64_t words = limits.dense_columns / word_bits + overrun;
  typed(space.segments, tuning::batch_entries);
  typed(space.spare_segments, tuning::batch_entries);
  typed(space.list.columns, products);
  place(space.list.terms, products * size_of(value_type));
  typed(space.list.order, products);
  typed(space.list.keys, 2 * products);
  typed(space.columns, std::max(products, tuning::batch_columns + overrun));
  typed(space.marks.words, words);
  typed(space.marks.flags, words);
  typed(space.found.numbers, words);
  typed(space.found.masks, words);
}

/// The most entries that one of A's rows can have, if it repeats no column.
std::int64_t longest_row(const window_patterns& window) { return std::min(window.a.nnz, window.b.rows); }

}  // namespace

workspace_limits min_limits(const window_patterns& window) {
  const std::int64_t products = std::clamp<std::int64_t>(
      longest_row(window) / tuning::entries_per_sorted_product, tuning::max_network_products, INT32_MAX);
  return {products, tuning::min_dense_columns};
}

workspace_limits limits_within(const window_patterns& window, std::int64_t heaviest_row, std::size_t bytes) {
  const auto fits = [&](workspace_limits limits) {
    return bytes_with_sums(limits, window.value_type) <= bytes;
  };
  workspace_limits limits = min_limits(window);
  const auto grow = [&](std::int64_t workspace_limits::* limit, std::int64_t wanted) {
    // Quarter by quarter, so that it ends close to what fits.
    workspace_limits grown = limits;
    for (grown.*limit = wanted; grown.*limit > limits.*limit && !fits(grown);)
      grown.*limit -= grown.*limit / 4;
    if (grown.*limit > limits.*limit) limits = grown;
  };
  limits.sorted_products = std::min(limits.sorted_products, heaviest_row);
  limits.dense_columns = std::min(limits.dense_columns, window.b.cols);
  const std::int64_t dense_width =
      std::min({window.b.cols, tuning::max_dense_columns,
                std::min<std::int64_t>(heaviest_row, INT32_MAX) * tuning::hypersparse_columns});
  // A dense accumulator that spans all of B makes every row fit, so it comes first. Otherwise sorting does.
  if (window.b.cols <= tuning::max_dense_columns) grow(&workspace_limits::dense_columns, dense_width);
  if (limits.dense_columns < window.b.cols) {
    const std::int64_t ample = std::clamp<std::int64_t>(
        longest_row(window) * tuning::sorted_products_per_entry, tuning::ample_sort_products, INT32_MAX);
    grow(&workspace_limits::sorted_products, std::min(ample, heaviest_row));
    grow(&workspace_limits::dense_columns, dense_width);
  }
  return limits;
}

std::size_t workspace_bytes(workspace_limits limits, type_id value_type) {
  workspace unused;
  std::size_t total = cache_line;
  for_each_array(unused, limits, value_type,
                 [&](auto* /*pointer*/, std::size_t bytes) { total += whole_lines(bytes); });
  return total;
}

std::size_t bytes_with_sums(workspace_limits limits, type_id value_type) {
  return workspace_bytes(limits, value_type) + limits.dense_columns * size_of(value_type);
}

workspace make_workspace(void* memory, workspace_limits limits, type_id value_type) {
  workspace space;
  std::byte* next = first_line(memory);
  for_each_array(space, limits, value_type, [&]<class T>(T*& pointer, std::size_t bytes) {
    pointer = reinterpret_cast<T*>(next);
    next += whole_lines(bytes);
  });
  space.list.capacity = limits.sorted_products;
  return space;
}

}  // namespace rowmill::spgemm::cpu
