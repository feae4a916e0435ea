// What the structure phase finds: the packs of lines, which entries of A make up D, and the pattern of R.
#pragma once

#include <rowmill/batched/line_solver.hpp>
#include <rowmill/core/detail/fail.hpp>

#include <cstdint>

#include "batched/kernels.hpp"

namespace rowmill::batched {

[[noreturn]] void fail_not_square(const any_bsr_view& a);

class line_structure {
 public:
  line_structure(const any_executor& on, const any_bsr_view& a, const line_set& lines,
                 std::int64_t first_row);

  /// "block row 7 in line 2", for messages.
  [[nodiscard]] detail::phrase describe_row(std::int64_t row) const;

  any_executor exec;
  type_id value_type;
  any_csr graph;  ///< A's own, to which every later matrix is held.
  line_layout layout{};

  /// If a row repeats a column of D, the layout's entries count these sums, and not A's blocks.
  block_map sums{};

  rest_matrix rest{};  ///< With no values.
  block_map rest_entries{};

 private:
  struct host_tables;

  host_tables place_lines(const cpu_executor& host, const line_set& lines);
  void split_entries(const cpu_executor& host, const any_csr_view& pattern, host_tables& tables);

  /// Moves a table to the executor's memory for the life of the structure.
  template <class T>
  const T* keep(array<T>& table);

  std::int64_t first_row_;
  array<std::int64_t> line_of_row_;  // On the host.
  std::vector<buffer> kept_;
};

}  // namespace rowmill::batched
