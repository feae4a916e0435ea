// The bodies of kernels.hpp, compiled by kernels.cpp for the CPU and by kernels.cu for the GPU. Widths are
// run-time flags, and work is shared out by entries where rows may be long.
#pragma once

#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <utility>

#include "sparse/kernels/selection.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

/// Writes `value_of(at)` for each position. One load for each thread would not keep a GPU's memory busy.
template <class ValueOf>
struct index_mapper {
  static constexpr int parts = 4;

  std::int64_t count;
  sparse::entry_writer out;
  ValueOf value_of;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t step() const { return (count + parts - 1) / parts; }

  ROWMILL_FUNCTION void operator()(std::int64_t first) const {
    std::int64_t held[parts];
    for (int part = 0; part < parts; ++part)
      held[part] = first + (part * step()) < count ? value_of(first + (part * step())) : 0;
    for (int part = 0; part < parts; ++part) {
      if (first + (part * step()) < count) out.set_column(first + (part * step()), held[part]);
    }
  }
};

template <class Executor, class ValueOf>
void map_indices(const Executor& exec, std::int64_t count, void* to, type_id type, ValueOf value_of) {
  const index_mapper<ValueOf> mapper{count, {.columns = to, .column_type = type}, value_of};
  parallel_for(range_policy{exec, mapper.step()}, mapper);
}

template <class Executor>
void kernels<Executor>::iota(std::int64_t* numbers, std::int64_t count) const {
  parallel_for(range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { numbers[at] = at; });
}

template <class Executor>
void kernels<Executor>::shift(sparse::index_reader from, std::int64_t count, std::int64_t constant, void* to,
                              type_id type) const {
  map_indices(exec, count, to, type, ROWMILL_LAMBDA(std::int64_t at) { return from[at] + constant; });
}

template <class Executor>
void kernels<Executor>::exclusive_scan(std::int64_t* numbers, std::int64_t count) const {
  parallel_scan(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at, std::int64_t& sum, bool final) {
        const std::int64_t number = numbers[at];
        if (final) numbers[at] = sum;
        sum += number;
      });
}

template <class Executor>
void kernels<Executor>::rank_columns(const labelled_rows& from, std::int64_t count, column_labels labels,
                                     column_labels more_labels, void* ranks, type_id type) const {
  map_indices(
      exec, count, ranks, type, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t column = from.column(entry);
        return labels.rank_of(column) + more_labels.rank_of(column);
      });
}

template <class Executor>
void kernels<Executor>::label_columns(const labelled_rows& from, std::int64_t count, void* columns,
                                      type_id type) const {
  map_indices(exec, count, columns, type, ROWMILL_LAMBDA(std::int64_t entry) { return from.column(entry); });
}

template <class Executor>
void kernels<Executor>::locate(const any_csr_view& entries, const labelled_rows& among,
                               std::int64_t* positions) const {
  const sparse::index_reader columns = sparse::columns_of(entries);
  sparse::for_each_entry(
      exec, sparse::bounds_of(entries), 0, entries.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        const auto place = among.find(row, columns[entry]);
        positions[entry] = place.found ? place.entry : std::int64_t{absent};
      });
}

template <class Executor, class Value>
void scale_values(const Executor& exec, Value* values, std::int64_t count,
                  sparse::typed_factor<Value> alpha) {
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { values[at] = alpha(values[at]); });
}

template <class Executor>
void kernels<Executor>::scale(void* values, type_id type, std::int64_t count,
                              const sparse::factor& alpha) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    scale_values(exec, static_cast<Value*>(values), count, alpha.as<Value>());
  });
}

template <class Real, class Executor>
void conjugate_values(const Executor& exec, const void* from, void* to, std::int64_t count) {
  const auto* given = static_cast<const complex_number<Real>*>(from);
  auto* conjugates = static_cast<complex_number<Real>*>(to);
  parallel_for(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at) { conjugates[at] = {given[at].real, -given[at].imag}; });
}

template <class Executor>
void kernels<Executor>::conjugate(const void* from, void* to, type_id type, std::int64_t count) const {
  type == type_id::complex64 ? conjugate_values<float>(exec, from, to, count)
                             : conjugate_values<double>(exec, from, to, count);
}

/// The scalar products that each entry of A makes.
struct entry_products {
  sparse::index_reader inner;
  sparse::row_bounds b_rows;

  entry_products(const any_csr_view& a, const any_csr_view& b)
      : inner{sparse::columns_of(a)}, b_rows{sparse::bounds_of(b)} {}

  ROWMILL_FUNCTION std::int64_t operator[](std::int64_t entry) const {
    return b_rows[inner[entry] + 1] - b_rows[inner[entry]];
  }
};

template <class Executor>
std::int64_t kernels<Executor>::count_products(const any_csr_view& a, const any_csr_view& b) const {
  const entry_products products{a, b};
  std::int64_t total = 0;
  parallel_reduce(
      range_policy{exec, a.nnz},
      ROWMILL_LAMBDA(std::int64_t entry, std::int64_t& sum) { sum += products[entry]; }, total);
  return total;
}

template <class Executor>
void kernels<Executor>::sample_products(const any_csr_view& a, const any_csr_view& b, std::int64_t group_rows,
                                        std::int64_t groups, std::int64_t* products) const {
  // Each sample stands for a run of entries, and is taken at a scrambled place in it.
  const std::int64_t samples = std::min<std::int64_t>(64, detail::divide_up(a.nnz, groups));
  const entry_products of_entry{a, b};
  const sparse::row_bounds rows = sparse::bounds_of(a);
  Executor sampler = exec;
  // So few are done before other threads would have woken.
  if constexpr (std::is_same_v<Executor, cpu_executor>)
    sampler.threads = groups * samples < 4096 ? 1 : exec.threads;
  parallel_for(
      range_policy{sampler, groups * samples}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t group = at / samples;
        const std::int64_t end_row = (group + 1) * group_rows;
        const std::int64_t first = rows[group * group_rows];
        const std::int64_t entries = rows[end_row < rows.rows ? end_row : rows.rows] - first;
        const std::int64_t begin = at % samples * entries / samples;
        const std::int64_t run = ((at % samples + 1) * entries / samples) - begin;
        if (run == 0) return;
        const auto scrambled = static_cast<std::int64_t>(at * 0x9e3779b97f4a7c15U >> 33U);
        atomic_add(products + group, run * of_entry[first + begin + (scrambled % run)]);
      });
}

template <class Executor>
std::int64_t kernels<Executor>::heaviest_row(const any_csr_view& a, const any_csr_view& b,
                                             std::int64_t enough) const {
  const entry_products of_entry{a, b};
  const sparse::row_bounds rows = sparse::bounds_of(a);
  std::int64_t heaviest = 0;
  parallel_reduce(
      range_policy{exec, a.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& most) {
        std::int64_t products = 0;
        for (std::int64_t entry = rows[row]; entry < rows[row + 1] && products < enough; ++entry)
          products += of_entry[entry];
        if (products > most) most = products;
      },
      max_into(heaviest));
  return std::clamp<std::int64_t>(heaviest, 0, enough);
}

/// A matrix whose row i is the run of another's entries that `run_of(i)` gives.
template <class Executor, class RunOf>
any_csr_arrays copy_runs(const Executor& exec, const any_csr_view& matrix, std::int64_t numbers,
                         any_csr_arrays part, std::int64_t first_column, RunOf run_of) {
  const std::int64_t rows = part.rows;
  part.offsets = {exec, rows + 1, sizeof(std::int64_t)};
  std::int64_t* offsets = offsets_of(part);
  parallel_scan(
      range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& sum, bool final) {
        if (final) offsets[row] = sum;
        if (row < rows) sum += run_of(row).size();
      },
      part.nnz);
  part.columns = {exec, part.nnz, size_of(part.column_type)};
  part.values = {exec, part.nnz * numbers, size_of(part.value_type)};

  const sparse::index_reader columns = sparse::columns_of(matrix);
  const void* values = matrix.values;
  const sparse::entry_writer out = sparse::entries_of(part);
  sparse::for_each_entry(
      exec, sparse::bounds_of(part.view()), 0, part.nnz,
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        const std::int64_t source = run_of(row).first + entry - offsets[row];
        out.set_column(entry, columns[source] - first_column);
        for (std::int64_t at = 0; at < numbers; ++at)
          out.copy_value((entry * numbers) + at, values, (source * numbers) + at);
      });
  return part;
}

struct run_within_columns {
  sparse::sorted_rows rows;
  index_range columns;

  ROWMILL_FUNCTION index_range operator()(std::int64_t row) const {
    return {rows.find(row, columns.first).entry, rows.find(row, columns.end).entry};
  }
};

struct listed_run {
  sparse::row_bounds rows;
  column_labels listed;

  ROWMILL_FUNCTION index_range operator()(std::int64_t at) const {
    return {rows[listed[at]], rows[listed[at] + 1]};
  }
};

template <class Executor>
std::int64_t kernels<Executor>::count_entries(const any_csr_view& matrix, index_range columns) const {
  const run_within_columns run_of{sparse::sorted_rows{matrix}, columns};
  std::int64_t total = 0;
  parallel_reduce(
      range_policy{exec, matrix.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& sum) { sum += run_of(row).size(); }, total);
  return total;
}

template <class Executor>
any_csr_arrays kernels<Executor>::slice(const any_csr_view& matrix, index_range columns,
                                        std::int64_t first_column) const {
  return copy_runs(exec, matrix, 1,
                   {.rows = matrix.rows,
                    .cols = columns.end - first_column,
                    .value_type = matrix.value_type,
                    .memory = matrix.memory},
                   first_column, run_within_columns{sparse::sorted_rows{matrix}, columns});
}

template <class Executor>
any_csr_arrays kernels<Executor>::gather_rows(const any_csr_view& matrix, std::int64_t numbers,
                                              column_labels rows) const {
  return copy_runs(exec, matrix, numbers,
                   {.rows = rows.count,
                    .cols = matrix.cols,
                    .column_type = matrix.column_type,
                    .value_type = matrix.value_type,
                    .memory = matrix.memory},
                   0, listed_run{sparse::bounds_of(matrix), rows});
}

template <class Executor>
any_csr_arrays kernels<Executor>::keep_labelled(const any_csr_view& graph, column_labels labels) const {
  const sparse::index_reader columns = sparse::columns_of(graph);
  const auto labelled = sparse::select_entries(
      exec, graph,
      ROWMILL_LAMBDA(std::int64_t /*row*/, std::int64_t entry) { return labels.find(columns[entry]) >= 0; });
  return sparse::gather_entries(exec, "a window of the mask", graph, labelled);
}

}  // namespace rowmill::spgemm
