#include "spgemm/sinks.hpp"

#include <utility>

#include "core/memory_checks.hpp"

namespace rowmill::spgemm {

discarding_sink::discarding_sink(const any_executor& exec, const cut& chosen)
    : offsets_{exec, chosen.bounds.rows + 1, sizeof(std::int64_t)} {}

std::int64_t* discarding_sink::offsets_for(const window& /*part*/) {
  return static_cast<std::int64_t*>(offsets_.data());
}

std::int64_t* in_place_sink::offsets_for(const window& part) { return offsets_of(c_) + part.first_row; }

void in_place_sink::counted(const window& part, bool /*again*/) {
  if (part.entries_before == 0) return;
  with_kernels(exec_,
               [&](auto run) { run.add_constant(offsets_for(part), part.rows + 1, part.entries_before); });
}

window_storage in_place_sink::storage_for(const window& part) {
  return {offsets_of(c_) + part.first_row, c_.columns.data(), c_.column_type == type_id::int64,
          c_.values.data()};
}

gathering_sink::gathering_sink(const any_executor& exec, const any_csr_arrays& c, const cut& chosen)
    : exec_{exec},
      c_{c},
      piece_{.offsets = buffer{exec, chosen.bounds.rows + 1, sizeof(std::int64_t)},
             .value_type = c.value_type,
             .memory = c.memory} {
  zero_bytes(exec, c.offsets.data(), c.offsets.bytes());
}

std::int64_t* gathering_sink::offsets_for(const window& /*part*/) { return offsets_of(piece_); }

void gathering_sink::counted(const window& part, bool again) {
  if (!again) {
    add_row_lengths(part);
  } else if (!std::exchange(filling_, true)) {
    with_kernels(exec_, [&](auto run) { run.sum_preceding(row_ends(), c_.rows); });
  }
}

window_storage gathering_sink::storage_for(const window& part) {
  auto arrays =
      allocate_together(exec_, "a window of the result",
                        {{part.size.nnz, sizeof(std::int32_t)}, {part.size.nnz, size_of(c_.value_type)}});
  piece_.rows = part.rows;
  piece_.nnz = part.size.nnz;
  piece_.columns = std::move(arrays[0]);
  piece_.values = std::move(arrays[1]);
  return {offsets_of(piece_), piece_.columns.data(), false, piece_.values.data()};
}

void gathering_sink::filled(const window& part) {
  with_kernels(exec_, [&](auto run) {
    run.scatter_rows(piece_.view(), row_ends() + part.first_row, part.columns.first, c_);
  });
  add_row_lengths(part);
  piece_.columns = {};
  piece_.values = {};
}

void gathering_sink::add_row_lengths(const window& part) const {
  with_kernels(exec_, [&](auto run) {
    run.add_row_lengths(offsets_of(piece_), part.rows, row_ends() + part.first_row);
  });
}

}  // namespace rowmill::spgemm
