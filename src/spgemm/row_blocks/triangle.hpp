// How a triangle saves work. A back end can start or end each row at the diagonal, and so write a half in
// place (`request::halved_in_back_end`). It cannot find the diagonal among renumbered columns, and it saves
// less than the other way where entries have many terms each. In those cases the rows are cut into strips,
// and each is multiplied by a copy of B that has only the columns that it needs. A pass then drops what lies
// beyond the diagonal, in the square where that crosses the strip. Where only the rows' lengths are wanted,
// that square alone is formed, and the rest is counted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spgemm/row_blocks/row_block.hpp"

namespace rowmill::spgemm {

/// How many rows a strip has, for a product with this many scalar products; 0 if strips would not pay.
std::int64_t rows_per_strip(const request& asked, const operands& prepared, std::int64_t products);

/// The most that a strip holds.
std::size_t strip_bytes(const operands& prepared);

/// Its matrices are the prepared ones, but that B lacks some entries, or all.
struct strip {
  std::int64_t end_row = 0;
  operands formed;
  std::optional<operands> counted{};
};

strip make_strip(const request& asked, const operands& prepared, std::int64_t first_row, std::int64_t end_row,
                 bool only_lengths);

}  // namespace rowmill::spgemm
