// Decides how large a block of rows may be. Half of the workspace goes to its entries, and half to its rows
// and the back end; one row must always fit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "spgemm/request.hpp"

namespace rowmill::spgemm {

/// What one block holds at most, from its first pass to its last.
struct block_cost {
  bool follows_mask = false;  ///< Blocks start from the mask's entries, not the product's.
  std::size_t row_bytes = 0;
  std::size_t entry_bytes = 0;   ///< For each entry that it starts from, and each of D's.
  std::int64_t longest_row = 0;  ///< In such entries.
};

struct block_cut {
  cut windows{};  ///< A block has at most a window's rows.
  std::int64_t most_entries = 0;
  std::size_t least_bytes = 0;  ///< The smallest workspace in which it works.
};

/// Reads no array, so rows are taken to be as long as they could be. If `streamed`, a finished block counts
/// too.
block_cost cost_of_blocks(const request& asked, const operands& prepared, bool streamed);

/// A closer bound on `cost.longest_row`, from the arrays.
std::int64_t measure_longest_row(const request& asked, const operands& prepared, const block_cost& cost);

/// A cut that fits a workspace of `bytes`, or else the one that needs least.
block_cut choose_block_cut(const request& asked, const operands& prepared, const block_cost& cost,
                           std::size_t bytes);

/// The copies of D and the mask, if they must be sorted.
std::size_t sorted_copy_bytes(const request& asked);

/// The most that is held while all four operands are prepared, from sizes alone.
std::size_t preparation_bytes(const request& asked);

/// A memory limit under which the request works, from sizes alone.
std::size_t sufficient_limit_for(const request& asked, bool streamed);

}  // namespace rowmill::spgemm
