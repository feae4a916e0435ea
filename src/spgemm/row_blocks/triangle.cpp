#include "spgemm/row_blocks/triangle.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "sparse/operand.hpp"

namespace rowmill::spgemm {
namespace {

/// A strip's copy of B, and the back end's look at it, cost this many products for each entry and row of B.
constexpr double strip_products_per_b_entry = 4;
constexpr double most_strips = 32;

/// Less than this leaves threads idle, or a GPU waiting for the host.
constexpr double least_cpu_strip_products = 1 << 16;
constexpr double least_gpu_strip_products = 1 << 26;
constexpr std::int64_t least_gpu_strip_rows = 1024;

/// The number that B's first column at or after one of the result's has, as prepared.
std::int64_t prepared_column(const any_executor& exec, const column_labels& labels, std::int64_t column) {
  if (labels.count == 0) return column;
  return sparse::first_failing(0, labels.count, [&](std::int64_t rank) {
    return sparse::fetch(exec, {labels.columns, labels.type}, rank) < column;
  });
}

operands with_columns(const any_executor& exec, const operands& prepared, column_range range, bool values) {
  const column_band band{prepared_column(exec, prepared.labels, range.first),
                         prepared_column(exec, prepared.labels, range.end) - 1};
  if (band.first <= 0 && band.last >= prepared.b.cols - 1) return prepared;
  const auto b = std::make_shared<row_block>(0, values ? prepared.b : without_values(prepared.b));
  b->kept =
      with_passes(exec, [&](auto run) { return run.filter(b->matrix, {}, place_filter{.band = band}); });
  b->compact(exec, prepared.b.column_type);
  operands thinned = prepared;
  thinned.b = b->matrix;
  thinned.owners.push_back(b);
  return thinned;
}

}  // namespace

std::int64_t rows_per_strip(const request& asked, const operands& prepared, std::int64_t products) {
  if (asked.bounds.halves_in_strips) return std::min(asked.bounds.rows, asked.c.rows);
  const bool on_cpu = asked.exec.cpu() != nullptr;
  const auto work = static_cast<double>(products);
  const double overhead = strip_products_per_b_entry * static_cast<double>(prepared.b.nnz + prepared.b.rows);
  // Strips waste half the work of one of them, and each has its overhead.
  const double strips = std::min({std::sqrt(work / 2 / overhead), most_strips,
                                  work / (on_cpu ? least_cpu_strip_products : least_gpu_strip_products)});
  if (strips < 1) return 0;
  return std::max(divide_up(asked.c.rows, std::llround(strips)), on_cpu ? 1 : least_gpu_strip_rows);
}

std::size_t strip_bytes(const operands& prepared) {
  const any_csr_view& b = prepared.b;
  return bytes_of(b) + ((b.rows + 1) * sizeof(std::int64_t)) + (b.nnz * entry_set_bytes) +
         kernel_scratch_bytes(b.nnz);
}

strip make_strip(const request& asked, const operands& prepared, std::int64_t first_row, std::int64_t end_row,
                 bool only_lengths) {
  const auto part = [&](column_range range) {
    return with_columns(asked.exec, prepared, range, !only_lengths);
  };
  const column_range square{asked.origin + first_row, asked.origin + end_row};
  const bool upper = asked.options.triangle == triangle_kind::upper;
  if (!only_lengths)
    return {end_row, part(upper ? column_range{square.first, asked.c.cols} : column_range{0, square.end})};
  return {end_row, part(square),
          part(upper ? column_range{square.end, asked.c.cols} : column_range{0, square.first})};
}

}  // namespace rowmill::spgemm
