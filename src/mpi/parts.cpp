#include <rowmill/mpi/parts.hpp>

#include <optional>
#include <utility>

#include "mpi/matrix_part.hpp"
#include "mpi/numbering.hpp"
#include "sparse/operand.hpp"
#include "sparse/output_csr.hpp"
#include "spgemm/kernels.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::mpi {
namespace {

constexpr const char* diagonal_name = "the diagonal part";
constexpr const char* off_diagonal_name = "the off-diagonal part";

/// With no entries if there is none.
any_csr_view checked_off_diagonal(const any_executor& exec, const matrix_parts& parts) {
  if (!parts.off_diagonal || parts.off_diagonal->nnz == 0) return {.known = structure::sorted};
  const any_csr_view part = spgemm::checked_as(off_diagonal_name, exec, *parts.off_diagonal);
  if (part.rows != parts.diagonal.rows) {
    detail::fail(error_kind::invalid_argument, off_diagonal_name, " has ", part.rows, " rows, but ",
                 diagonal_name, " has ", parts.diagonal.rows);
  }
  if (part.value_type != parts.diagonal.value_type) {
    detail::fail(error_kind::invalid_type, off_diagonal_name, " has ", name_of(part.value_type),
                 " values, but ", diagonal_name, " has ", name_of(parts.diagonal.value_type));
  }
  const optional_vector_view& map = parts.column_map;
  if (map.size != part.cols) {
    detail::fail(error_kind::invalid_argument, "the column map has length ", map.size, ", but ",
                 off_diagonal_name, " is ", part.rows, " x ", part.cols);
  }
  sparse::require_index_type(map.type, "the column map");
  sparse::require_memory(exec, map.memory, "the column map");
  sparse::require_array(map.data, map.size, map.type, "elements of the column map");
  return part;
}

/// A map is short, and PETSc's and hypre's rise, so this is seldom needed.
void require_others_columns(const any_executor& exec, index_list map, index_range own) {
  const buffer copy{cpu_executor{}, map.size, size_of(map.at.type)};
  copy_bytes(exec, copy.data(), memory_kind::host, map.at.data, exec.memory(), copy.bytes());
  const sparse::index_reader columns{copy.data(), map.at.type};
  for (std::int64_t at = 0; at < map.size; ++at) {
    if (!own.holds(columns[at])) continue;
    detail::fail(error_kind::invalid_matrix, "element ", at, " of the column map is ", columns[at],
                 ", but columns ", own.first, " to ", own.end - 1, " are in this rank's diagonal part");
  }
}

/// Where a part is about to be written.
any_csr_view written(const output_csr& to, const result_shape& shape) {
  return {shape.rows,     shape.cols,      shape.nnz,       to.offsets.data, to.columns.data,
          to.values.data, to.offsets.type, to.columns.type, shape.value_type};
}

void require_part_values(const char* name, const any_executor& exec, any_values values, std::int64_t count,
                         type_id type) {
  if (values.size != count || (count > 0 && values.type != type)) {
    detail::fail(values.size != count ? error_kind::invalid_argument : error_kind::invalid_type, name,
                 " has ", count, " values of ", name_of(type), ", not ", values.size, " of ",
                 name_of(values.type));
  }
  if (count > 0) sparse::require_memory(exec, values.memory, name);
  sparse::require_array(values.data, count, type, "values");
}

}  // namespace

struct joined_parts::state {
  state(const communicator& comm, const any_executor& on, const matrix_parts& parts)
      : exec{on},
        diagonal{spgemm::checked_as(diagonal_name, exec, parts.diagonal)},
        columns{team_of(comm).starts_of(diagonal.cols)},
        whole{comm, exec, join(own_range(team_of(comm), columns), parts)} {}

  any_csr_view join(index_range own, const matrix_parts& parts) {
    const any_csr_view off_diagonal = checked_off_diagonal(exec, parts);
    const type_id column_type = column_type_for(columns.rows(), diagonal.column_type);
    if (off_diagonal.nnz == 0 && own.first == 0 && column_type == diagonal.column_type) {
      any_csr_view borrowed = diagonal;
      borrowed.cols = columns.rows();
      borrowed.cache = nullptr;
      return borrowed;
    }
    const index_list map{{parts.column_map.data, parts.column_map.type}, off_diagonal.cols};
    const map_faults faults =
        with_kernels(exec, [&](auto run) { return run.check_map(map, own, columns.rows()); });
    if (faults.first_invalid != INT64_MAX) {
      detail::fail(error_kind::invalid_matrix, "element ", faults.first_invalid, " of the column map is ",
                   sparse::fetch(exec, map.at, faults.first_invalid), ", but the diagonal parts have ",
                   columns.rows(), " columns in all");
    }
    if (faults.is_untidy) require_others_columns(exec, map, own);
    any_csr_arrays& rows = joined.emplace(
        sparse::allocate_csr(exec, "a rank's joined rows", diagonal.rows, columns.rows(),
                             diagonal.nnz + off_diagonal.nnz, column_type, diagonal.value_type));
    rows.summed =
        diagonal.summed ? summed_repeat{diagonal.summed.row, diagonal.summed.column + own.first}
        : off_diagonal.summed
            ? summed_repeat{off_diagonal.summed.row, sparse::fetch(exec, map.at, off_diagonal.summed.column)}
            : summed_repeat{};
    places = {exec, off_diagonal.nnz};
    with_kernels(exec, [&](auto run) {
      run.place_off_diagonal(diagonal, off_diagonal, map, own, rows, places.data());
      run.move_columns({places.data(), places.size(), rows.nnz}, direction::join,
                       sparse::columns_of(diagonal), own.first, sparse::entries_of(rows));
    });
    copy_values(rows, diagonal.values, off_diagonal.values);
    return rows.view(faults.is_untidy ? structure::valid : std::min(diagonal.known, off_diagonal.known));
  }

  void copy_values(const any_csr_arrays& rows, const void* inside, const void* outside) const {
    with_kernels(exec, [&](auto run) {
      run.move_values({places.data(), places.size(), rows.nnz}, direction::join, rows.value_type,
                      rows.values.data(), const_cast<void*>(inside), const_cast<void*>(outside));
    });
  }

  any_executor exec;
  any_csr_view diagonal;
  row_partition columns;
  std::optional<any_csr_arrays> joined{};  ///< Unless the diagonal part is all.
  number_array places{};
  any_distributed_view whole;
};

joined_parts::joined_parts(const communicator& comm, const any_executor& exec, const matrix_parts& parts)
    : state_{team_of(comm).form_together([&] { return std::make_unique<state>(comm, exec, parts); })} {}
joined_parts::joined_parts(joined_parts&&) noexcept = default;
joined_parts& joined_parts::operator=(joined_parts&&) noexcept = default;
joined_parts::~joined_parts() = default;

const any_distributed_view& joined_parts::view() const { return state_->whole; }
const row_partition& joined_parts::column_partition() const { return state_->columns; }

any_values joined_parts::join_values(any_values diagonal, any_values off_diagonal) {
  const state& own = *state_;
  return team_of(own.whole.comm()).form_together([&] {
    const type_id type = own.diagonal.value_type;
    if (type == type_id::none)
      detail::fail(error_kind::invalid_type,
                   "the parts were joined without values, and have no room for any");
    require_part_values(diagonal_name, own.exec, diagonal, own.diagonal.nnz, type);
    require_part_values(off_diagonal_name, own.exec, off_diagonal, own.places.size(), type);
    if (!own.joined) return diagonal;
    own.copy_values(*own.joined, diagonal.data, off_diagonal.data);
    return values_of(own.joined->view());
  });
}

struct split_parts::state {
  state(const any_executor& on, const any_distributed_view& matrix, index_range own_columns)
      : exec{on},
        comm{matrix.comm()},
        rows{matrix.local()},
        outside{exec, rows, own_columns},
        columns{outside.locate(exec, rows)},
        diagonal{rows.rows, own_columns.size(), rows.nnz - outside.count, 1, 1, rows.value_type},
        off_diagonal{rows.rows, columns.count, outside.count, 1, 1, rows.value_type} {}

  [[nodiscard]] part_places layout() const { return {outside.places.data(), outside.count, rows.nnz}; }

  void write_values(const output_array& own, const output_array& others) const {
    with_kernels(exec, [&](auto run) {
      run.move_values(layout(), direction::split, rows.value_type, const_cast<void*>(rows.values), own.data,
                      others.data);
    });
  }

  void write_indices(index_list from, int base, const output_array& to) const {
    if (from.size > 0)
      spgemm::with_kernels(exec, [&](auto run) { run.shift(from.at, from.size, base, to.data, to.type); });
  }

  any_executor exec;
  communicator comm;
  any_csr_view rows;
  outside_entries outside;
  numbering columns;  ///< Of those.
  result_shape diagonal;
  result_shape off_diagonal;
};

split_parts::split_parts(const any_executor& exec, const any_distributed_view& matrix,
                         const row_partition& columns) {
  team& ranks = team_of(matrix.comm());
  ranks.together([&] {
    part_of(ranks, exec, matrix, "the matrix");
    require_partition(ranks, columns, matrix.cols(), "columns");
    state_ = std::make_unique<state>(exec, matrix, own_range(ranks, columns));
  });
}
split_parts::split_parts(split_parts&&) noexcept = default;
split_parts& split_parts::operator=(split_parts&&) noexcept = default;
split_parts::~split_parts() = default;

const result_shape& split_parts::diagonal() const { return state_->diagonal; }
const result_shape& split_parts::off_diagonal() const { return state_->off_diagonal; }

void split_parts::fill(const output_csr& diagonal, const output_csr& off_diagonal,
                       const output_array& column_map) const {
  const state& own = *state_;
  team_of(own.comm).together([&] {
    const numbering& columns = own.columns;
    const int base = off_diagonal.layout.base;
    for (const auto& [arrays, shape] :
         {std::pair{diagonal, own.diagonal}, {off_diagonal, own.off_diagonal}}) {
      sparse::require_output(own.exec, arrays, shape);
      detail::require_apart(arrays, shape, own.rows, 1, "the matrix");
    }
    sparse::require_output_indices(own.exec, column_map, columns.count, own.rows.cols - 1 + base,
                                   "mapped column indices");
    const any_csr_view others = written(off_diagonal, own.off_diagonal);
    const any_csr_view map = written({.columns = column_map}, {.nnz = columns.count});
    detail::require_apart(diagonal, own.diagonal, others, 1, off_diagonal_name);
    detail::require_apart(diagonal, own.diagonal, map, 1, "the column map");
    detail::require_apart(off_diagonal, own.off_diagonal, map, 1, "the column map");
    detail::require_apart({.columns = column_map}, {.nnz = columns.count}, own.rows, 1, "the matrix");
    with_kernels(own.exec, [&](auto run) {
      run.offsets_inside(own.rows, own.outside.offsets.data(), diagonal.layout.base,
                         {.columns = diagonal.offsets.data, .column_type = diagonal.offsets.type});
      run.move_columns(own.layout(), direction::split, sparse::columns_of(own.rows),
                       diagonal.layout.base - own.outside.inside.first,
                       sparse::entries_of(diagonal, type_id::none));
    });
    own.write_indices(own.outside.offsets.list(), base, off_diagonal.offsets);
    own.write_indices({columns.reader(), own.outside.count}, base, off_diagonal.columns);
    own.write_indices(columns.labels.list(), base, column_map);
    own.write_values(diagonal.values, off_diagonal.values);
  });
}

void split_parts::fill_values(const output_array& diagonal, const output_array& off_diagonal) const {
  const state& own = *state_;
  team_of(own.comm).together([&] {
    const type_id type = own.rows.value_type;
    sparse::require_output_values(own.exec, diagonal, own.diagonal.values(), type, "diagonal values");
    sparse::require_output_values(own.exec, off_diagonal, own.off_diagonal.values(), type,
                                  "off-diagonal values");
    detail::require_apart({.values = diagonal}, own.diagonal,
                          written({.values = off_diagonal}, own.off_diagonal), 1, off_diagonal_name);
    detail::require_apart({.values = diagonal}, own.diagonal, own.rows, 1, "the matrix");
    detail::require_apart({.values = off_diagonal}, own.off_diagonal, own.rows, 1, "the matrix");
    own.write_values(diagonal, off_diagonal);
  });
}

}  // namespace rowmill::mpi
