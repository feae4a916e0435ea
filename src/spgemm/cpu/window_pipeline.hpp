// Puts a window's rows through the stages as tasks make them.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "spgemm/cpu/filter_rows.hpp"
#include "spgemm/cpu/task_list.hpp"
#include "spgemm/job.hpp"

namespace rowmill::spgemm::cpu {

/// A row that tasks share goes to the one in which it begins.
inline std::vector<std::int64_t> whole_task_rows(const task_list& tasks) {
  std::vector<std::int64_t> rows;
  for (const cut place : tasks.cuts()) rows.push_back(place.row + (place.column > 0 ? 1 : 0));
  return rows;
}

inline row_pipeline pipeline_of(window& part, const task_list& tasks, const std::int64_t* room, bool is_exact,
                                const epilogue& stages,
                                std::function<std::int64_t(int, int, const row_chunk&)> make) {
  const job& work = part.work;
  const any_csr_view shape{.rows = part.rows.size(),
                           .cols = work.prob.c.csr.cols,
                           .nnz = room[part.rows.size()],
                           .offsets = room,
                           .column_type = work.column_type,
                           .value_type = work.sum_type};
  part.products = tasks.products();
  return {*work.exec.cpu(),
          {part.rows, shape, tasks.threads(), whole_task_rows(tasks), std::move(make), is_exact},
          stages};
}

inline std::unique_ptr<window_product> stored(window& part, row_pipeline& rows) {
  part.admit((rows.max_entries() * part.work.entry_bytes()) + bytes_of_numbers(2 * part.rows.size()) +
                 rows.scratch_bytes(),
             rows.max_entries());
  return rows.run();
}

}  // namespace rowmill::spgemm::cpu
