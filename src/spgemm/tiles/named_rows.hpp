// The rows of B that a tile of A names, as a matrix of their own. They keep their order, and so sums do.
#pragma once

#include "spgemm/tiles/device_side.hpp"

namespace rowmill::spgemm {

/// From the least column in some rows of a matrix on the host to past the greatest.
index_range span_of_columns(const cpu_executor& host, const any_csr_view& matrix, index_range rows);

class named_rows {
 public:
  named_rows() = default;

  /// Adds them to `copies`. If they lie close together, as a mesh's do, all rows between them travel too, up
  /// to `max_span_bytes`, and the host need not gather any.
  named_rows(const cpu_executor& host, const any_csr_view& a, index_range rows, const any_csr_view& b,
             double max_span_bytes, shipment& copies);

  [[nodiscard]] const any_csr_view& b() const { return b_; }

  /// Changes the columns of the tile's copy, in place, to the numbers that those rows have in `b()`.
  [[nodiscard]] any_csr_view renumbered(const any_executor& device, any_csr_view tile) const;

 private:
  any_csr_view b_{};
  std::int64_t first_row_ = 0;
  column_labels listed_{};  // On the device, unless a whole span travels.
};

}  // namespace rowmill::spgemm
