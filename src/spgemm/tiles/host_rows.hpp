// Where the tiles of a result go on the host, from the top: into one matrix, or each to a receiver.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/transfers.hpp"
#include "spgemm/kernels.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::spgemm {

class host_rows {
 public:
  /// Borrows the host's problem, and the receiver if there is one. A matrix is made for `known_nnz` entries.
  host_rows(const problem& prob, const block_receiver* receive, std::optional<std::int64_t> known_nnz = {});

  /// The first row that it lacks.
  [[nodiscard]] std::int64_t next_row() const { return next_row_; }
  [[nodiscard]] std::int64_t nnz() const { return nnz_; }
  [[nodiscard]] bool is_streamed() const { return receive_ != nullptr; }

  /// Whether the host had no memory for the room that it guessed a matrix would need.
  [[nodiscard]] bool has_outgrown_host() const { return is_growing_; }

  /// Gives rows in the memory of `exec` the result's types. Their first is the result's `first_row`.
  [[nodiscard]] any_csr_arrays converted(const any_executor& exec, any_csr_arrays rows,
                                         std::int64_t first_row) const;

  /// Makes room for the next rows, with which `share` of the work is done, and lists the copies that would
  /// bring them there. It changes their offsets. Until `commit`, the same rows may come again.
  [[nodiscard]] std::vector<transfer> reserve(const any_executor& exec, const any_csr_arrays& rows,
                                              double share);

  /// Those copies have been made.
  void commit();

  /// Both steps, for rows on the host.
  void take(any_csr_arrays rows, double share);

  /// The matrix, once it has all its rows.
  [[nodiscard]] any_csr_arrays release() &&;

 private:
  /// Keeps the entries that are there.
  void resize(std::int64_t capacity);

  const problem& prob_;
  const block_receiver* receive_;
  any_csr_arrays c_;  // The matrix, or the block in hand. Its `nnz` is its capacity.
  std::int64_t next_row_ = 0;
  std::int64_t nnz_ = 0;
  std::int64_t reserved_rows_ = 0;
  std::int64_t reserved_nnz_ = 0;
  bool is_growing_ = false;
};

}  // namespace rowmill::spgemm
