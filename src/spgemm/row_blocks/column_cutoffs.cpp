#include "spgemm/row_blocks/column_cutoffs.hpp"

#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/memory_checks.hpp"
#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/row_blocks/block_driver.hpp"
#include "spgemm/row_blocks/block_sinks.hpp"

namespace rowmill::spgemm {
namespace {

/// Of the work, as progress is reported.
constexpr double cutoff_share = 0.5;

class cutoff_sink final : public block_sink {
 public:
  cutoff_sink(const any_executor& exec, entry_rank* cutoffs) : exec_{exec}, cutoffs_{cutoffs} {}

  double take(row_block block) override {
    with_passes(exec_,
                [&](auto run) { run.find_last(block.matrix, block.kept, cutoffs_ + block.first_row); });
    return 1;
  }

 private:
  const any_executor& exec_;
  entry_rank* cutoffs_;
};

/// The product whose rows are the columns of another. It takes up to `share` of that one's progress.
class transposed_product {
 public:
  transposed_product(request& asked, goal wanted, double share)
      : asked_{asked}, wanted_{wanted}, options_{asked.options} {
    options_.transpose_a = !asked.options.transpose_b;
    options_.transpose_b = !asked.options.transpose_a;
    options_.per = axis_kind::row;
    if (options_.triangle != triangle_kind::both) {
      options_.triangle =
          options_.triangle == triangle_kind::upper ? triangle_kind::lower : triangle_kind::upper;
    }
    // Where only a size is wanted, a request has a semiring under which top-k would be refused.
    if (wanted == goal::size) options_.semiring = semiring_kind::plus_times;
    options_.progress = asked.progress.part(0, share);
  }

  /// Its transposes of D and the mask count too.
  [[nodiscard]] std::size_t sufficient_limit() const {
    multiply_options foreseen = options_;
    std::size_t copy_bytes = 0;
    std::size_t scratch_bytes = 0;
    for (optional_csr_view* matrix : {&foreseen.add, &foreseen.mask}) {
      if (!*matrix) continue;
      any_csr_view copy = **matrix;
      scratch_bytes = std::max(scratch_bytes, transpose_scratch_bytes(asked_.exec, copy));
      std::swap(copy.rows, copy.cols);
      copy.offsets = copy.columns = &unread_array;
      copy.offset_type = type_id::int64;
      copy.column_type = sparse::column_type_for(copy.cols, copy.column_type);
      copy.known = structure::sorted;
      copy_bytes += bytes_of(copy);
      *matrix = copy;
    }
    return copy_bytes + std::max(scratch_bytes, sufficient_limit_for(request_with(foreseen), false));
  }

  /// The request borrows from this. `taken_bytes` of the limit are not its own.
  request start(std::size_t taken_bytes) {
    for (optional_csr_view* matrix : {&options_.add, &options_.mask}) {
      if (!*matrix) continue;
      *matrix = copies_.emplace_back(transpose(asked_.exec, **matrix));
      taken_bytes += bytes_of(**matrix);
    }
    if (asked_.limited()) options_.memory_limit -= taken_bytes;
    return request_with(options_);
  }

 private:
  [[nodiscard]] request request_with(const multiply_options& options) const {
    return {asked_.exec, asked_.b, asked_.a, options, asked_.bounds, wanted_, {.origin = -asked_.origin}};
  }

  const request& asked_;
  goal wanted_;
  multiply_options options_;
  std::vector<any_csr> copies_;
};

}  // namespace

void find_cutoffs(request& asked, bool streamed) {
  if (!goes_by_columns(asked.options)) return;
  transposed_product transposed{asked, goal::result, cutoff_share};
  multiply_options& options = asked.options;
  options.top_k.reset();
  if (std::exchange(options.relative_to, measure_kind::none) != measure_kind::none) options.threshold.reset();
  asked.has_cutoffs = true;

  const array_request cutoffs{asked.c.cols, sizeof(entry_rank)};
  if (asked.limited()) {
    asked.require_limit_of(cutoffs.bytes() +
                           std::max(transposed.sufficient_limit(), sufficient_limit_for(asked, streamed)));
    options.memory_limit -= cutoffs.bytes();
  }
  asked.cutoffs = std::move(allocate_together(asked.exec, "a cutoff for each column", {cutoffs})[0]);
  request by_columns = transposed.start(cutoffs.bytes());
  cutoff_sink out{asked.exec, static_cast<entry_rank*>(asked.cutoffs.data())};
  block_driver{by_columns, false}.sweep(out);
  asked.progress.resume_at(cutoff_share);
}

window_size count_by_columns(request& asked) {
  transposed_product transposed{asked, goal::size, 1};
  if (asked.limited()) asked.require_limit_of(transposed.sufficient_limit());
  request by_columns = transposed.start(0);
  return count_blocks(by_columns);
}

}  // namespace rowmill::spgemm
