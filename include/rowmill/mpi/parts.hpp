// A rank's rows as PETSc's MPIAIJ and hypre's ParCSR hold them. The columns are split over the ranks too: the
// diagonal part has the rank's own, from 0, and the off-diagonal part has others, which a map names.
//
// All calls here are collective, and all arrays lie in the executor's memory.
#pragma once

#include <rowmill/mpi/distributed_csr.hpp>
#include <rowmill/sparse/caller_arrays.hpp>

#include <memory>

namespace rowmill::mpi {

/// Borrowed arrays. Rows may be unsorted, as hypre's are.
struct matrix_parts {
  any_csr_view diagonal;  ///< Its `cols` are this rank's share of the columns.

  /// A rank may have neither. The map is int32 or int64, with a global column of another rank for each of
  /// the part's `cols`, in any order.
  optional_csr_view off_diagonal{};
  optional_vector_view column_map{};
};

/// The parts as an operand. It may borrow the diagonal part, which must outlast it. Move-only.
class joined_parts {
 public:
  joined_parts(const communicator& comm, const any_executor& exec, const matrix_parts& parts);
  joined_parts(joined_parts&&) noexcept;
  joined_parts& operator=(joined_parts&&) noexcept;
  ~joined_parts();

  [[nodiscard]] const any_distributed_view& view() const;
  operator const any_distributed_view&() const { return view(); }

  /// For P, this is how a solver splits the rows of PᵀAP.
  [[nodiscard]] const row_partition& column_partition() const;

  /// Takes new values of the two parts, and returns them as a plan's run takes them, until the next call. It
  /// allocates nothing. Afterwards the values of `view()` are unspecified.
  [[nodiscard]] any_values join_values(any_values diagonal, any_values off_diagonal);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// Counts the parts of a matrix, and then writes them into the caller's arrays, with each row's entries in
/// their order, and a rising map of the columns that occur. It borrows the matrix. Move-only.
class split_parts {
 public:
  split_parts(const any_executor& exec, const any_distributed_view& matrix, const row_partition& columns);
  split_parts(split_parts&&) noexcept;
  split_parts& operator=(split_parts&&) noexcept;
  ~split_parts();

  /// These two are not collective. The map has an element for each of the off-diagonal part's `cols`.
  [[nodiscard]] const result_shape& diagonal() const;
  [[nodiscard]] const result_shape& off_diagonal() const;

  /// The map has the base of the off-diagonal part.
  void fill(const output_csr& diagonal, const output_csr& off_diagonal, const output_array& column_map) const;

  /// Writes only the values that the matrix has now, as after a plan's run. It allocates nothing.
  void fill_values(const output_array& diagonal, const output_array& off_diagonal) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace rowmill::mpi
