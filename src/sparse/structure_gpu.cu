#include "sparse/kernels/compress.hpp"
#include "sparse/kernels/convert.hpp"
#include "sparse/kernels/group_gpu.cuh"
#include "sparse/kernels/inspect.hpp"
#include "sparse/kernels/sort_gpu.cuh"

namespace rowmill::sparse {

template struct structure_kernels<cuda_executor>;

void group_by_key(const cuda_executor& exec, const keyed_entries& entries, std::size_t scratch_limit,
                  const any_csr_arrays& result) {
  scratch_limit = std::max(scratch_limit, min_grouping_bytes);
  if (can_group_at_once(entries, scratch_limit, result)) return group_at_once(exec, entries, result);
  group_in_batches(exec, entries, scratch_limit, result);
}

void sort_each_row(const cuda_executor& exec, const any_csr_arrays& matrix) {
  if (matrix.nnz == 0) return;
  dispatch_index(matrix.column_type,
                 [&]<class Index>(std::type_identity<Index>) { merge_sort_rows<Index>(exec, matrix); });
}

}  // namespace rowmill::sparse
