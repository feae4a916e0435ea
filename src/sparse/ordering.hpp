// The two stable orderings that sorting, transposing and triplets stand on. Each has an algorithm of its own
// for each executor.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>
#include <cstdint>

#include "sparse/raw_arrays.hpp"

namespace rowmill::sparse {

/// Entries that are to be grouped into rows.
struct keyed_entries {
  std::int64_t count = 0;
  index_reader keys{};       ///< The row that each entry goes to.
  index_reader columns{};    ///< The column that it gets there. If null, the row that it comes from:
  row_bounds source_rows{};  ///< these offsets tell which.
  const void* values = nullptr;
};

/// What a grouping may hold, however small its input.
inline constexpr std::size_t min_grouping_bytes = std::size_t{4} << 20;

/// Fills `result`, which has `entries.count` entries. Within a row they keep their order. It holds no more
/// than the larger of `scratch_limit` and `min_grouping_bytes`, besides small blocks and, on a GPU, half a
/// byte for each entry.
void group_by_key(const cpu_executor& exec, const keyed_entries& entries, std::size_t scratch_limit,
                  const any_csr_arrays& result);
void group_by_key(const cuda_executor& exec, const keyed_entries& entries, std::size_t scratch_limit,
                  const any_csr_arrays& result);

/// The segmented sort: orders each row by column, in place; equal columns keep their order. It holds at most
/// one copy of the columns and values, besides small blocks.
void sort_each_row(const cpu_executor& exec, const any_csr_arrays& matrix);
void sort_each_row(const cuda_executor& exec, const any_csr_arrays& matrix);

/// `transpose`, where the arrays are a matrix in CSC: an error names a position of the result.
any_csr from_csc(const any_executor& exec, const any_csr_view& columns, repeats_kind repeats);

}  // namespace rowmill::sparse
