// The accumulators, which merge the scaled rows of B into one row of C; one file each. Every one serves the
// symbolic phase (count), the numeric phase (fill), and the numeric phase on a known pattern (refill).
#pragma once

#include <cstdint>

#include "spgemm/cpu/pieces.hpp"
#include "spgemm/cpu/task.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

// These take whole rows from `row` on, for as long as they suit but never past `limit`, move the task's slot
// past them, and return how many they took. That may be none.

std::int64_t diagonal_rows(task& work, std::int64_t row, std::int64_t limit);
std::int64_t repeated_rows(task& work, std::int64_t row, std::int64_t limit);
std::int64_t short_rows(task& work, std::int64_t row, std::int64_t limit);

/// Takes a whole group, which must lie before the limit, or nothing.
std::int64_t lane_rows(task& work, std::int64_t row);

/// A short row's key holds a column and a position, so B must have no more columns than this.
inline constexpr std::int64_t max_short_row_columns = UINT32_MAX >> tuning::short_row_bits;

// These take the piece that was measured last, write it from the task's slot on, and return its entries.

/// The piece's products must fit the workspace's list.
std::int64_t scattered_row(const task& work, const piece& part);

/// The piece's span must fit the dense accumulator.
std::int64_t dense_row(task& work, const piece& part);

/// Whether a row has the pattern of `work.last_dense` because it follows it with the same columns in A, as
/// the unknowns of one node do. If so, it becomes `work.last_dense`.
bool repeats_previous_pattern(task& work, std::int64_t row);

/// Writes `list.order` for products whose columns are listed and lie in `span`. Returns how many columns
/// differ.
std::int64_t sort_products(vector_level level, const product_list& list, std::int64_t products,
                           column_range span);

/// Whether row k has one entry, in column k, for every k.
bool is_diagonal(const right_pattern& b);

/// Whether a sample of the rows suggests that `repeated_rows` would take most of them.
bool rows_seem_to_repeat(const window_patterns& window);

}  // namespace rowmill::spgemm::cpu
