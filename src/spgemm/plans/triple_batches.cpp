// A batch's needs depend on its entries, so it is simply tried under a cap, and halved if it does not fit.
// One sweep finds the batches and the result's size; a second forms them again and copies them into place.
#include "spgemm/plans/triple_batches.hpp"

#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/plans/counted_executor.hpp"
#include "spgemm/plans/planned_operand.hpp"
#include "spgemm/plans/sufficient_limit.hpp"

namespace rowmill::spgemm {
namespace {

/// After this many batches in a row have fitted, the next is twice as large.
constexpr int fits_before_growing = 4;

struct row_range {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// A matrix with all other rows emptied. It keeps its shape, so the diagonal stays where it is.
struct only_rows {
  buffer offsets;
  any_csr_view view;

  only_rows(const any_executor& exec, const any_csr_view& matrix, row_range rows)
      : offsets{exec, matrix.rows + 1, sizeof(std::int64_t)}, view{matrix} {
    const entry_range entries = entries_of_rows(exec, matrix, rows.first, rows.end - rows.first);
    with_plan_kernels(
        exec, [&](auto run) { run.clamp_offsets(matrix, entries.first, entries.end, numbers_in(offsets)); });
    view.nnz = entries.size();
    view.offsets = offsets.data();
    view.offset_type = type_id::int64;
    view.columns = advanced(matrix.columns, entries.first, matrix.column_type);
    view.values = advanced(matrix.values, entries.first, matrix.value_type);
  }
};

/// The listed rows, as a matrix of their own.
any_csr gather_rows(const any_executor& exec, const any_csr_view& matrix, column_labels rows) {
  any_csr_arrays part{.rows = rows.count,
                      .cols = matrix.cols,
                      .offsets = buffer{exec, rows.count + 1, sizeof(std::int64_t)},
                      .column_type = matrix.column_type,
                      .value_type = matrix.value_type,
                      .memory = matrix.memory};
  with_plan_kernels(exec, [&](auto run) { run.measure_rows(matrix, rows, offsets_of(part)); });
  with_kernels(exec, [&](auto run) { run.sum_preceding(offsets_of(part), rows.count + 1); });
  part.nnz = sparse::fetch(exec, {part.offsets.data()}, rows.count);
  part.columns = {exec, part.nnz, size_of(part.column_type)};
  part.values = {exec, part.nnz, size_of(part.value_type)};
  with_plan_kernels(exec, [&](auto run) { run.copy_rows(matrix, rows, part); });
  return {std::move(part), matrix.known};
}

class batched_triple {
 public:
  batched_triple(const any_executor& exec, const triple_operands& triple, std::size_t limit)
      : capped_{exec, limit}, triple_{triple}, limit_{limit}, r_{triple.r} {
    if (triple.outer.transpose_a) r_ = transposed_.emplace(transpose(capped_, triple.r));
  }

  [[nodiscard]] std::int64_t rows() const { return r_.rows; }

  /// The result, with all other rows empty.
  [[nodiscard]] triple_result form(row_range rows) const {
    only_rows left{capped_, r_, rows};
    const any_csr used = distinct_columns(capped_, sparse::columns_of(left.view), left.view.nnz, r_.cols);
    const buffer ranks{capped_, left.view.nnz, size_of(r_.column_type)};
    with_plan_kernels(capped_, [&](auto run) {
      run.translate_columns({left.view}, labels_in(used), ranks.data(), r_.column_type);
    });
    left.view.columns = ranks.data();
    left.view.cols = used.view().nnz;
    const any_csr right =
        multiply_under_cap(gather_rows(capped_, triple_.a, labels_in(used)), triple_.p, triple_.inner).matrix;

    multiply_options options = triple_.outer;
    options.transpose_a = false;
    std::optional<only_rows> add;
    std::optional<only_rows> mask;
    if (options.add) options.add = add.emplace(capped_, *options.add, rows).view;
    if (options.mask) options.mask = mask.emplace(capped_, *options.mask, rows).view;
    return multiply_under_cap(left.view, right, options);
  }

  /// Calls `visit(rows, result)` for batches from the top, while they fit. Returns whether all did.
  template <class Visit>
  [[nodiscard]] bool sweep(double share, Visit visit) const {
    auto batch_rows =
        std::max<std::int64_t>(1, static_cast<std::int64_t>(share * static_cast<double>(rows())));
    for (std::int64_t done = 0, fits = 0; done < rows() && batch_rows > 0;) {
      const row_range batch{done, std::min(done + batch_rows, rows())};
      if (const auto part = if_it_fits([&] { return form(batch); })) {
        visit(batch, *part);
        done = batch.end;
        if (++fits % fits_before_growing == 0) batch_rows *= 2;
      } else {
        batch_rows = (batch.end - batch.first) / 2;
        fits = 0;
      }
    }
    return batch_rows > 0;
  }

  [[nodiscard]] double share_down_to(row_range batch) const {
    return static_cast<double>(batch.end) / static_cast<double>(rows());
  }

 private:
  /// Half of what is left is for the product's result.
  [[nodiscard]] triple_result multiply_under_cap(const any_csr_view& left, const any_csr_view& right,
                                                 multiply_options options) const {
    options.memory_limit = ((limit_ - capped_.bytes_in_use()) / 2) + 1;
    product_size size;
    any_csr product = multiply(capped_, left, right, options, &size);
    return {std::move(product), size.products};
  }

  counted_executor capped_;
  const triple_operands& triple_;
  std::size_t limit_;
  std::optional<any_csr> transposed_;
  any_csr_view r_;
};

/// Puts a batch after the `entries` that `c` has so far.
void append(const any_executor& exec, const any_csr_view& batch, row_range rows, std::int64_t entries,
            const any_csr_arrays& c) {
  const auto copy = [&](const buffer& to, std::int64_t at, const void* from, std::int64_t count,
                        type_id type) {
    copy_bytes(exec, advanced(to.data(), at, type), c.memory, from, c.memory, count * size_of(type));
  };
  const std::int64_t offsets = rows.end - rows.first + 1;
  copy(c.offsets, rows.first, offsets_of(batch) + rows.first, offsets, type_id::int64);
  with_kernels(exec, [&](auto run) { run.add_constant(offsets_of(c) + rows.first, offsets, entries); });
  copy(c.columns, entries, batch.columns, batch.nnz, c.column_type);
  copy(c.values, entries, batch.values, batch.nnz, c.value_type);
}

}  // namespace

std::optional<triple_result> triple_in_batches(const any_executor& exec, const triple_operands& triple,
                                               std::size_t limit, double share, progress_reporter& progress) {
  const auto batched = if_it_fits([&] { return batched_triple{exec, triple, limit}; });
  if (!batched || batched->rows() == 0) return std::nullopt;
  std::vector<row_range> batches;
  any_csr_view total;
  std::int64_t products = 0;
  const auto note = [&](row_range batch, const triple_result& part) {
    batches.push_back(batch);
    total.nnz += part.matrix.view().nnz;
    total.column_type = part.matrix.view().column_type;
    products += part.outer_products;
    progress.report(batched->share_down_to(batch) / 2);
  };
  if (!batched->sweep(share, note)) return std::nullopt;

  any_csr_arrays c = sparse::allocate_csr(exec, "the result", batched->rows(), triple.p.cols, total.nnz,
                                          total.column_type, triple.a.value_type);
  std::int64_t entries = 0;
  for (const row_range batch : batches) {
    const any_csr part = batched->form(batch).matrix;
    append(exec, part, batch, entries, c);
    entries += part.view().nnz;
    progress.report((1 + batched->share_down_to(batch)) / 2);
  }
  return triple_result{{std::move(c), structure::sorted}, products};
}

std::optional<window_size> stream_batches(const any_executor& exec, const triple_operands& triple,
                                          std::size_t limit, double share, progress_reporter& progress,
                                          const block_receiver& receive) {
  const auto batched = if_it_fits([&] { return batched_triple{exec, triple, limit}; });
  window_size total;
  const auto hand_over = [&](row_range batch, const triple_result& part) {
    any_csr_view block = part.matrix;
    block.rows = batch.end - batch.first;
    block.offsets = offsets_of(block) + batch.first;  // From 0, since the rows above are empty.
    total = {total.products + part.outer_products, total.nnz + block.nnz};
    fence(exec);
    receive(batch.first, block);
    progress.report(batched->share_down_to(batch));
  };
  if (!batched || !batched->sweep(share, hand_over)) return std::nullopt;
  return total;
}

}  // namespace rowmill::spgemm
