// The structure phase runs on the host, in time that follows A's pattern, and moves its tables to the
// executor.
#include "batched/line_structure.hpp"

#include <algorithm>
#include <optional>

#include "batched/line_steps.hpp"
#include "core/dispatch.hpp"
#include "sparse/block_operand.hpp"
#include "sparse/operand.hpp"

namespace rowmill::batched {
namespace {

any_csr checked_graph(const any_executor& exec, const any_bsr_view& a) {
  require_floating(a.value_type);
  sparse::require_shape(a);
  sparse::require_memory(exec, a.graph.memory, "the matrix");
  if (a.block_height != a.block_width || a.graph.cols < a.graph.rows) fail_not_square(a);
  return copy_to(exec, sparse::graph_of(a));
}

template <class T>
array<T> filled(const cpu_executor& host, std::int64_t count, const T& value) {
  array<T> result{host, uninitialized, count};
  std::fill_n(result.data(), count, value);
  return result;
}

}  // namespace

void fail_not_square(const any_bsr_view& a) {
  detail::fail(error_kind::invalid_argument, "cannot solve with ", sparse::describe(a),
               ": the matrix and its blocks must be square");
}

struct line_structure::host_tables {
  array<std::int64_t> rows;         ///< Of the layout.
  array<std::int64_t> slot_of_row;  ///< Its inverse.
};

template <class T>
const T* line_structure::keep(array<T>& table) {
  if (exec.cpu() != nullptr) return static_cast<T*>(kept_.emplace_back(std::move(table).release()).data());
  const buffer& copy = kept_.emplace_back(exec, table.size(), sizeof(T));
  copy_bytes(exec, copy.data(), exec.memory(), table.data(), memory_kind::host, copy.bytes());
  return static_cast<T*>(copy.data());
}

line_structure::line_structure(const any_executor& on, const any_bsr_view& a, const line_set& lines,
                               std::int64_t first_row)
    : exec{on}, value_type{a.value_type}, graph{checked_graph(on, a)}, first_row_{first_row} {
  layout.block_size = a.block_height;
  layout.width =
      dispatch_executor(exec, [&](auto& held) { return pack_width(held, a.block_height, value_type); });
  const cpu_executor host = exec.cpu() != nullptr ? *exec.cpu() : cpu_executor{};
  host_tables tables = place_lines(host, lines);
  std::optional<any_csr> on_host;
  split_entries(host, exec.cpu() != nullptr ? graph : on_host.emplace(copy_to_host(exec, graph)), tables);
  layout.rows = keep(tables.rows);
}

detail::phrase line_structure::describe_row(std::int64_t row) const {
  const std::int64_t line = line_of_row_.data()[row];
  return detail::compose("block row ", detail::index_field(first_row_ + row),
                         line == absent ? detail::compose(", a line by itself,")
                                        : detail::compose(" in line ", detail::index_field(line)));
}

line_structure::host_tables line_structure::place_lines(const cpu_executor& host, const line_set& lines) {
  const std::int64_t rows = graph.view().rows;
  line_of_row_ = filled(host, rows, absent);
  const array<std::int64_t> order{host, uninitialized, lines.size()};
  std::int64_t listed = 0;
  std::int64_t alone = rows;
  for (std::int64_t line = 0; line < lines.size(); ++line) {
    const auto members = lines[line];
    for (const std::int64_t row : std::span{members.data(), static_cast<std::size_t>(members.size())}) {
      if (row < 0 || row >= rows) {
        detail::fail(error_kind::invalid_argument, "line ", detail::index_field(line), " names block row ",
                     detail::index_field(first_row_ + row), ", which is not among the ", rows, " from ",
                     detail::index_field(first_row_), " on");
      }
      const std::int64_t other = std::exchange(line_of_row_.data()[row], line);
      if (other == absent) continue;
      detail::fail(error_kind::invalid_argument, "block row ", detail::index_field(first_row_ + row),
                   " is in line ", detail::index_field(other),
                   other == line ? detail::compose(" twice")
                                 : detail::compose(" and in line ", detail::index_field(line)));
    }
    alone -= members.size();
    if (members.size() > 0) order.data()[listed++] = line;
  }
  std::sort(order.data(), order.data() + listed, [&](std::int64_t left, std::int64_t right) {
    return std::pair{-lines[left].size(), left} < std::pair{-lines[right].size(), right};
  });

  // The rows that are in no line come last.
  layout.lines = listed + alone;
  const auto length_of = [&](std::int64_t rank) {
    return rank < listed ? lines[order.data()[rank]].size() : 1;
  };
  array<std::int64_t> first_steps{host, layout.packs() + 1};
  for (std::int64_t pack = 0; pack < layout.packs(); ++pack) {
    first_steps.data()[pack + 1] = layout.steps += length_of(pack * layout.width);
  }
  layout.longest = length_of(0);

  host_tables tables{filled(host, layout.steps * layout.width, absent), {host, uninitialized, rows}};
  const auto place = [&](std::int64_t rank, std::int64_t step, std::int64_t row) {
    const std::int64_t first = first_steps.data()[rank / layout.width];
    const std::int64_t slot = ((first + step) * layout.width) + (rank % layout.width);
    tables.rows.data()[slot] = row;
    tables.slot_of_row.data()[row] = slot;
  };
  for (std::int64_t rank = 0; rank < listed; ++rank) {
    const auto members = lines[order.data()[rank]];
    for (std::int64_t step = 0; step < members.size(); ++step) place(rank, step, members[step]);
  }
  for (std::int64_t row = 0, rank = listed; row < rows; ++row) {
    if (line_of_row_.data()[row] == absent) place(rank++, 0, row);
  }
  layout.first_steps = keep(first_steps);
  return tables;
}

void line_structure::split_entries(const cpu_executor& host, const any_csr_view& pattern,
                                   host_tables& tables) {
  const sparse::row_bounds bounds = sparse::bounds_of(pattern);
  const sparse::index_reader columns = sparse::columns_of(pattern);
  array<row_entries> entries = filled(host, tables.rows.size(), row_entries{});

  // Where an entry belongs in D, or null if it belongs to R.
  const auto place_in_d = [&](std::int64_t row, std::int64_t entry) -> std::int64_t* {
    const std::int64_t column = columns[entry];
    const std::int64_t slot = tables.slot_of_row.data()[row];
    const std::int64_t line = line_of_row_.data()[row];
    row_entries& own = entries.data()[slot];
    if (column == row) return &own.diagonal;
    if (line == absent || column >= pattern.rows || line_of_row_.data()[column] != line) return nullptr;
    const std::int64_t apart = tables.slot_of_row.data()[column] - slot;
    return apart == -layout.width ? &own.lower : apart == layout.width ? &own.upper : nullptr;
  };

  array<std::int64_t> rest_offsets{host, pattern.rows + 1};
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    for (std::int64_t entry = bounds[row]; entry < bounds[row + 1]; ++entry) {
      std::int64_t* const place = place_in_d(row, entry);
      if (place == nullptr) {
        ++rest_entries.count;
      } else if (*place == absent) {
        *place = entry;
        ++sums.count;
      }
    }
    rest_offsets.data()[row + 1] = rest_entries.count;
  }
  const bool has_repeats = rest_entries.count + sums.count < pattern.nnz;
  if (!has_repeats) sums.count = 0;

  array<std::int64_t> rest_columns{host, uninitialized, rest_entries.count};
  array<std::int64_t> rest_sources{host, uninitialized, rest_entries.count};
  array<std::int64_t> sum_offsets{host, sums.count + 1};
  array<std::int64_t> sum_sources{host, uninitialized, has_repeats ? pattern.nnz - rest_entries.count : 0};
  for (std::int64_t row = 0, in_rest = 0, sum = 0, term = 0; row < pattern.rows; ++row) {
    for (std::int64_t entry = bounds[row]; in_rest < rest_offsets.data()[row + 1]; ++entry) {
      if (place_in_d(row, entry) != nullptr) continue;
      rest_columns.data()[in_rest] = columns[entry];
      rest_sources.data()[in_rest++] = entry;
    }
    if (!has_repeats) continue;
    row_entries& own = entries.data()[tables.slot_of_row.data()[row]];
    for (std::int64_t* place : {&own.lower, &own.diagonal, &own.upper}) {
      if (*place == absent) continue;
      for (std::int64_t entry = *place; entry < bounds[row + 1]; ++entry) {
        if (columns[entry] == columns[*place]) sum_sources.data()[term++] = entry;
      }
      *place = sum++;
      sum_offsets.data()[sum] = term;
    }
  }

  layout.entries = keep(entries);
  rest = {keep(rest_offsets), keep(rest_columns)};
  rest_entries.entries = keep(rest_sources);
  if (has_repeats) sums = {sums.count, keep(sum_sources), keep(sum_offsets)};
}

std::shared_ptr<const line_structure> analyse_lines(const any_executor& exec, const any_bsr_view& a,
                                                    const line_set& lines, std::int64_t first_row) {
  return std::make_shared<const line_structure>(exec, a, lines, first_row);
}

}  // namespace rowmill::batched
