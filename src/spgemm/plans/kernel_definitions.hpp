// The bodies of plans/kernels.hpp. Work is shared out by entries, so a long row falls to no single thread.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstdint>

#include "sparse/kernels/addend.hpp"
#include "spgemm/plans/kernels.hpp"

namespace rowmill::spgemm {

/// Reads the columns that entries really have.
struct real_columns {
  sparse::index_reader stored;
  column_labels labels;

  explicit real_columns(const labelled_pattern& pattern)
      : stored{sparse::columns_of(pattern.view)}, labels{pattern.labels} {}

  ROWMILL_FUNCTION std::int64_t operator[](std::int64_t entry) const {
    return labels.count > 0 ? labels[stored[entry]] : stored[entry];
  }
};

template <class Value>
struct value_gatherer {
  value_map map;
  const Value* given;
  Value* prepared;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    const std::int64_t sorted = map.sorted_at != nullptr ? map.sorted_at[entry] : entry;
    Value value = map.group_offsets != nullptr ? sum_of_group(sorted) : given[sorted];
    if constexpr (!std::is_arithmetic_v<Value>) {
      if (map.conjugate) value.imag = -value.imag;
    }
    prepared[entry] = value;
  }

  [[nodiscard]] ROWMILL_FUNCTION Value sum_of_group(std::int64_t group) const {
    std::int64_t at = map.group_offsets[group];
    Value sum = given[map.group_entries[at]];
    while (++at < map.group_offsets[group + 1]) sum = plus(sum, given[map.group_entries[at]]);
    return sum;
  }
};

template <class Value>
struct addend_adder {
  addend_map map;
  sparse::typed_factor<Value> beta;
  const Value* addend;
  Value* result;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    if (map.in_result[entry] == absent) return;
    Value* target = result + map.in_result[entry];
    *target =
        sparse::with_addend<Value>(map.in_product[entry] != absent ? target : nullptr, beta, addend, entry);
  }
};

template <class Executor>
void plan_kernels<Executor>::count_up(std::int64_t* numbers, std::int64_t count) const {
  parallel_for(range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { numbers[at] = at; });
}

template <class Executor>
void plan_kernels<Executor>::locate(const any_csr_view& entries, const labelled_pattern& among,
                                    std::int64_t* positions) const {
  const sparse::row_bounds rows = sparse::bounds_of(entries);
  const sparse::index_reader wanted = sparse::columns_of(entries);
  const sparse::row_bounds offsets = sparse::bounds_of(among.view);
  const real_columns columns{among};
  parallel_for(
      range_policy{exec, entries.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t row = rows.row_of(entry);
        const std::int64_t column = wanted[entry];
        const std::int64_t end = offsets[row + 1];
        const std::int64_t found =
            sparse::first_failing(offsets[row], end, [&](std::int64_t at) { return columns[at] < column; });
        positions[entry] = absent;
        if (found < end && columns[found] == column) positions[entry] = found;
      });
}

template <class Executor>
void plan_kernels<Executor>::translate_columns(const labelled_pattern& from, column_labels labels,
                                               void* columns, type_id column_type) const {
  const real_columns real{from};
  const sparse::entry_writer out{.columns = columns, .column_type = column_type};
  parallel_for(
      range_policy{exec, from.view.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t column = real[entry];
        out.set_column(entry, labels.count > 0 ? labels.rank_of(column) : column);
      });
}

template <class Executor>
void plan_kernels<Executor>::find_changed_row(const any_csr_view& given, const labelled_pattern& known,
                                              std::int64_t* row) const {
  const sparse::row_bounds given_offsets = sparse::bounds_of(given);
  const sparse::index_reader given_columns = sparse::columns_of(given);
  const sparse::row_bounds offsets = sparse::bounds_of(known.view);
  const real_columns columns{known};
  const std::int64_t nnz = given.nnz;
  parallel_reduce(
      range_policy{exec, nnz + given.rows + 1},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& least) {
        std::int64_t changed = INT64_MAX;
        if (at < nnz) {
          if (given_columns[at] != columns[at]) changed = offsets.row_of(at);
        } else if (given_offsets[at - nnz] != offsets[at - nnz]) {
          changed = at > nnz ? at - nnz - 1 : 0;
        }
        if (changed < least) least = changed;
      },
      min_into(view<std::int64_t, 0, typename Executor::memory_space>{row}));
}

template <class Executor>
void plan_kernels<Executor>::gather_values(const value_map& map, type_id type, const void* given,
                                           void* prepared) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, map.count},
                 value_gatherer<Value>{map, static_cast<const Value*>(given), static_cast<Value*>(prepared)});
  });
}

template <class Executor>
void plan_kernels<Executor>::add_addend(const addend_map& map, type_id type, const sparse::factor& beta,
                                        const void* addend, void* result) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, map.count},
                 addend_adder<Value>{map, beta.as<Value>(), static_cast<const Value*>(addend),
                                     static_cast<Value*>(result)});
  });
}

template <class Executor>
double plan_kernels<Executor>::count_terms(const any_csr_view& a, const any_csr_view& b) const {
  const sparse::index_reader columns = sparse::columns_of(a);
  const sparse::row_bounds offsets = sparse::bounds_of(b);
  double total = 0;
  parallel_reduce(
      range_policy{exec, a.nnz},
      ROWMILL_LAMBDA(std::int64_t entry, double& sum) {
        sum += static_cast<double>(offsets[columns[entry] + 1] - offsets[columns[entry]]);
      },
      total);
  return total;
}

template <class Executor>
void plan_kernels<Executor>::clamp_offsets(const any_csr_view& matrix, std::int64_t first, std::int64_t end,
                                           std::int64_t* offsets) const {
  const sparse::row_bounds whole = sparse::bounds_of(matrix);
  parallel_for(
      range_policy{exec, matrix.rows + 1}, ROWMILL_LAMBDA(std::int64_t row) {
        const std::int64_t offset = whole[row] < end ? whole[row] : end;
        offsets[row] = offset > first ? offset - first : 0;
      });
}

template <class Executor>
void plan_kernels<Executor>::measure_rows(const any_csr_view& matrix, column_labels rows,
                                          std::int64_t* lengths) const {
  const sparse::row_bounds offsets = sparse::bounds_of(matrix);
  parallel_for(
      range_policy{exec, rows.count + 1}, ROWMILL_LAMBDA(std::int64_t at) {
        lengths[at] = at < rows.count ? offsets[rows[at] + 1] - offsets[rows[at]] : 0;
      });
}

template <class Executor>
void plan_kernels<Executor>::copy_rows(const any_csr_view& matrix, column_labels rows,
                                       const any_csr_arrays& part) const {
  const sparse::row_bounds offsets = sparse::bounds_of(matrix);
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const void* values = matrix.values;
  const sparse::row_bounds part_offsets = sparse::bounds_of(part.view());
  const sparse::entry_writer out = sparse::entries_of(part);
  parallel_for(
      range_policy{exec, part.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t row = part_offsets.row_of(entry);
        const std::int64_t source = offsets[rows[row]] + entry - part_offsets[row];
        out.set_column(entry, columns[source]);
        out.copy_value(entry, values, source);
      });
}

}  // namespace rowmill::spgemm
