// A matrix's size is known only after its last tile, and the first must leave the device long before that. So
// its arrays are sized by extrapolation. Pages that stay spare are never touched.
#include "spgemm/tiles/host_rows.hpp"

#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/narrow.hpp>

#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/budget.hpp"

namespace rowmill::spgemm {
namespace {

/// Over the entries that the remaining tiles are expected to have.
constexpr double expected_margin = 1.15;

/// An extrapolation that has failed grows by at least this, so that the copies add up to little.
constexpr double min_growth = 1.25;

constexpr std::int64_t entries_per_spare_place = 3;

}  // namespace

host_rows::host_rows(const problem& prob, const block_receiver* receive,
                     std::optional<std::int64_t> known_nnz)
    : prob_{prob},
      receive_{receive},
      c_{.rows = prob.c.csr.rows,
         .cols = prob.c.csr.cols,
         .column_type = prob.c.csr.column_type,
         .value_type = prob.stored_type()} {
  if (is_streamed()) return;
  c_.offsets = std::move(allocate_together(prob.exec, "the result's array of row offsets",
                                           {{c_.rows + 1, sizeof(std::int64_t)}})[0]);
  offsets_of(c_)[0] = 0;
  if (known_nnz) resize(*known_nnz);
}

any_csr_arrays host_rows::converted(const any_executor& exec, any_csr_arrays rows,
                                    std::int64_t first_row) const {
  if (rows.column_type != c_.column_type)
    rows = convert(exec, rows.view(structure::sorted), rows.value_type, c_.column_type).release();
  if (rows.value_type != c_.value_type) {
    rows.values = detail::narrowed_values(exec, rows.view(structure::sorted), c_.value_type, "the product",
                                          prob_.within.origin + first_row);
    rows.value_type = c_.value_type;
  }
  return rows;
}

void host_rows::resize(std::int64_t capacity) {
  auto arrays = allocate_together(prob_.exec, "the result",
                                  {{capacity, size_of(c_.column_type)}, {capacity, size_of(c_.value_type)}});
  const auto replace = [&](buffer& old, buffer& fresh, type_id type) {
    copy_bytes(prob_.exec, fresh.data(), c_.memory, old.data(), c_.memory, nnz_ * size_of(type));
    old = std::move(fresh);
  };
  replace(c_.columns, arrays[0], c_.column_type);
  replace(c_.values, arrays[1], c_.value_type);
  c_.nnz = capacity;
}

std::vector<transfer> host_rows::reserve(const any_executor& exec, const any_csr_arrays& rows, double share) {
  const std::int64_t first = is_streamed() ? 0 : nnz_;
  if (is_streamed()) {
    c_ = sparse::allocate_csr(prob_.exec, "a block of the result", rows.rows, c_.cols, rows.nnz,
                              c_.column_type, c_.value_type);
  } else if (first + rows.nnz > c_.nnz) {
    const auto so_far = static_cast<double>(first + rows.nnz);
    const auto longest = static_cast<double>(std::min(c_.cols, prob_.options.top_k.value_or(unbounded)));
    const double possible = static_cast<double>(c_.rows - next_row_ - rows.rows) * longest;
    const double expected = std::max(so_far * (1 - share) / share * expected_margin,
                                     (static_cast<double>(c_.nnz) * min_growth) - so_far);
    is_growing_ = true;
    resize(first + rows.nnz +
           static_cast<std::int64_t>(std::clamp(expected, 0.0, std::min(possible, 0x1p50))));
    is_growing_ = false;
  }
  reserved_rows_ = rows.rows;
  reserved_nnz_ = rows.nnz;
  std::int64_t* offsets = offsets_of(rows);
  if (first != 0)
    with_kernels(exec,
                 [&](auto run) { run.shift({offsets}, rows.rows + 1, first, offsets, type_id::int64); });
  const auto entries = [&](const buffer& to, const buffer& from, type_id type) {
    return transfer{advanced(to.data(), first, type), from.data(), rows.nnz * size_of(type)};
  };
  return {{offsets_of(c_) + (is_streamed() ? 0 : next_row_), offsets, bytes_of_numbers(rows.rows + 1)},
          entries(c_.columns, rows.columns, c_.column_type),
          entries(c_.values, rows.values, c_.value_type)};
}

void host_rows::commit() {
  const std::int64_t first_row = next_row_;
  next_row_ += reserved_rows_;
  nnz_ += reserved_nnz_;
  if (!is_streamed()) return;
  call_back(*receive_, first_row, c_.view(structure::sorted));
  c_.offsets = {};
  c_.columns = {};
  c_.values = {};
}

void host_rows::take(any_csr_arrays rows, double share) {
  rows = converted(prob_.exec, std::move(rows), next_row_);
  run_transfers(prob_.exec, 1, {}, reserve(prob_.exec, rows, share), [] {});
  commit();
}

any_csr_arrays host_rows::release() && {
  if (c_.nnz - nnz_ > nnz_ / entries_per_spare_place) {
    static_cast<void>(if_it_fits([&] {
      resize(nnz_);
      return true;
    }));
  }
  c_.nnz = nnz_;
  return std::move(c_);
}

}  // namespace rowmill::spgemm
