// The CPU's way to rows that lose most of their entries, as in Markov clustering. A thread sums a row into
// one number for each column, with no symbolic phase, and applies the options to it while it is in the cache.
// Only what is left is stored. A triangle's other half is never summed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "spgemm/row_blocks/row_block.hpp"

namespace rowmill::spgemm {

/// Whether `thin_rows` takes the request, and is the quickest way to `rows` of its rows that have this many
/// scalar products.
bool can_thin_rows(const request& asked, const operands& prepared, std::int64_t rows, std::int64_t products,
                   std::size_t scratch_bytes);

/// The finished rows from `first_row` on, for as long as they fit the room of `most_entries`: at most `rows`,
/// and perhaps none.
row_block thin_rows(const request& asked, const operands& prepared, std::int64_t first_row, std::int64_t rows,
                    std::int64_t most_entries);

}  // namespace rowmill::spgemm
