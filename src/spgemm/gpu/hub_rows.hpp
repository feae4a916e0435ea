// Expand-sort-compress on the whole GPU, for *hubs*: rows that are so long in A that no block should read one
// alone, nor every piece search it again. Their products are expanded in batches, in A's order, and a stable
// radix sort by (row, column) keeps that order within each entry of C. The cost depends on nothing but the
// number of products.
#pragma once

#include <span>
#include <vector>

#include "spgemm/gpu/hub_batches.hpp"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/scratch_array.hpp"

namespace rowmill::spgemm::gpu {

struct hub_arrays;

/// Every call queues its work on the executor's stream.
class hub_rows {
 public:
  /// Measures the rows, for which it waits. It holds at most `bytes`, for which `max_hub_entries` allows
  /// them.
  hub_rows(const cuda_executor& exec, const window_patterns& window, std::span<const row_span> rows,
           std::size_t bytes);

  void count(count_outputs out) const;

  /// Writes whichever of `c.columns` and `c.values` are not null.
  void fill(const window_values& values, const window_storage& c) const;

  [[nodiscard]] std::size_t bytes() const { return plan_.bytes; }

 private:
  /// Counts the products of each part.
  void measure(hub_part* parts, std::span<hub_part> copies) const;

  /// Appends the parts into which a row must be cut by columns.
  void cut(hub_part whole, int max_products, hub_part* on_device, std::vector<hub_part>& parts) const;

  [[nodiscard]] hub_arrays arrays_of(const hub_batch& batch) const;
  void find_segments(const hub_arrays& batch) const;
  void sort(const hub_arrays& batch) const;
  void scan(int* numbers, int count) const;

  cuda_executor exec_;
  window_patterns window_;
  hub_plan plan_;
  scratch_array<hub_part> parts_;
  scratch_array<int> of_entries_;
  scratch_array<std::uint64_t> keys_;
  scratch_array<int> ranks_;
  scratch_array<std::byte> spare_;  // The sort's second buffer, and then the terms.
  scratch_array<std::byte> cub_scratch_;
};

}  // namespace rowmill::spgemm::gpu
