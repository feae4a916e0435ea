#include "spgemm/row_blocks/row_block.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "sparse/operand.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill::spgemm {
namespace {

constexpr double beyond_int64 = 0x1p63;

void add_d(const request& asked, row_block& block) {
  if (!block.kept.is_all()) block.compact(asked.exec, asked.c.column_type);
  const row_block d =
      row_block::borrowing(asked.exec, *asked.options.add, block.first_row, block.matrix.rows);
  any_csr_arrays sum = dispatch_executor(asked.exec, [&]<class Executor>(const Executor& held) {
    return sparse::toolbox_kernels<Executor>::add(held, {}, block.matrix, asked.beta, d.matrix,
                                                  asked.c.column_type);
  });
  block = row_block::owning(block.first_row, std::move(sum));
}

void filter_places(const request& asked, row_block& block) {
  const multiply_options& options = asked.options;
  const std::int64_t diagonal = asked.origin + block.first_row;
  place_filter rules{.band = half_of(options.triangle, diagonal, options.drop_diagonal),
                     .drop_diagonal = options.drop_diagonal,
                     .diagonal = diagonal,
                     .masked = options.mask && !block.masked,
                     .complement_mask = options.complement_mask};
  if (!rules.masked && !rules.drop_diagonal && options.triangle == triangle_kind::both) return;
  row_block mask;
  if (rules.masked) {
    mask = row_block::borrowing(asked.exec, *options.mask, block.first_row, block.matrix.rows);
    rules.mask = mask.matrix;
  }
  block.kept = with_passes(asked.exec, [&](auto run) { return run.filter(block.matrix, block.kept, rules); });
}

void score_entries(const request& asked, const operands& prepared, row_block& block) {
  const buffer of_rows{asked.exec, block.matrix.rows, sizeof(line_statistics)};
  auto* rows = static_cast<line_statistics*>(of_rows.data());
  with_passes(asked.exec, [&](auto run) {
    run.measure_rows(prepared.a, block.first_row, block.matrix.rows, prepared.score, rows);
    block.kept = run.score(block.matrix, block.storage.values.data(), block.kept,
                           {prepared.score, rows, prepared.column_statistics, prepared.labels});
  });
}

void filter_values(const request& asked, row_block& block) {
  const multiply_options& options = asked.options;
  if (!options.threshold && !options.drop_zeros && !asked.has_cutoffs) return;
  const bool relative = options.threshold && options.relative_to != measure_kind::none;
  const buffer of_rows{asked.exec, relative ? block.matrix.rows : 0, sizeof(double)};
  auto* thresholds = static_cast<double*>(of_rows.data());
  with_passes(asked.exec, [&](auto run) {
    if (relative) {
      run.scale_threshold(block.matrix, block.kept, options.threshold->value().real(), options.relative_to,
                          thresholds);
    }
    block.kept = run.filter(block.matrix, block.kept, value_filter_of(asked, block.first_row, thresholds));
  });
}

}  // namespace

value_filter value_filter_of(const request& asked, std::int64_t first_row, const double* row_thresholds) {
  const multiply_options& options = asked.options;
  value_filter rules{.drop_zeros = options.drop_zeros,
                     .cutoffs = static_cast<const entry_rank*>(asked.cutoffs.data()),
                     .first_row = first_row};
  if (options.threshold && options.relative_to != measure_kind::none) {
    rules.row_thresholds = row_thresholds;
  } else if (options.threshold) {
    rules.thresholded = true;
    rules.threshold = restated(*options.threshold);
  }
  return rules;
}

exact_threshold restated(const any_scalar& threshold) {
  const double real = threshold.value().real();
  if (threshold.is_integer()) {
    const bool rounded_up = real >= beyond_int64 || static_cast<std::int64_t>(real) > threshold.integer();
    return {rounded_up ? std::nextafter(real, -beyond_int64) : real, threshold.integer()};
  }
  if (real < -beyond_int64) return {.real = real, .passes_all_integers = true};
  return {real, real >= beyond_int64 ? std::numeric_limits<std::int64_t>::max()
                                     : static_cast<std::int64_t>(std::floor(real))};
}

row_block row_block::owning(std::int64_t first_row, any_csr_arrays arrays) {
  const any_csr_view matrix = arrays.view(structure::sorted);
  return {first_row, matrix, std::move(arrays), {matrix.nnz}};
}

row_block row_block::borrowing(const any_executor& exec, const any_csr_view& whole, std::int64_t first_row,
                               std::int64_t rows) {
  row_block block{first_row, whole, {}, {whole.nnz}};
  if (rows == whole.rows && whole.offset_type == type_id::int64) return block;

  const sparse::index_reader offsets{whole.offsets, whole.offset_type};
  const entry_range entries = entries_of_rows(exec, whole, first_row, rows);
  block.storage.offsets = buffer{exec, rows + 1, sizeof(std::int64_t)};
  with_passes(exec,
              [&](auto run) { run.lay_out_rows({offsets}, first_row, rows, offsets_of(block.storage)); });
  any_csr_view& part = block.matrix;
  part.rows = rows;
  part.nnz = block.kept.count = entries.size();
  part.offsets = block.storage.offsets.data();
  part.offset_type = type_id::int64;
  part.columns = advanced(whole.columns, entries.first, whole.column_type);
  part.values = advanced(whole.values, entries.first, whole.value_type);
  return block;
}

void row_block::compact(const any_executor& exec, type_id column_type) {
  if (kept.count == matrix.nnz && matrix.column_type == column_type &&
      matrix.columns == storage.columns.data() && matrix.offsets == storage.offsets.data()) {
    kept.words = {};
    return;
  }
  any_csr_arrays left = sparse::allocate_csr(exec, "a block of the result", matrix.rows, matrix.cols,
                                             kept.count, column_type, matrix.value_type);
  with_passes(exec, [&](auto run) {
    run.write_offsets(matrix, kept, 0, offsets_of(left));
    run.write_entries(matrix, kept, 0, left);
  });
  *this = owning(first_row, std::move(left));
}

void row_block::lengthen(const any_executor& exec, const row_block& counted) {
  any_csr_arrays lengths{.rows = matrix.rows,
                         .cols = matrix.cols,
                         .offsets = buffer{exec, matrix.rows + 1, sizeof(std::int64_t)},
                         .memory = matrix.memory};
  with_passes(exec, [&](auto run) {
    run.write_offsets(matrix, kept, 0, offsets_of(lengths));
    run.lengthen_rows({{counted.matrix.offsets}, counted.first_row}, first_row, matrix.rows,
                      offsets_of(lengths));
  });
  lengths.nnz = sparse::fetch(exec, {lengths.offsets.data()}, matrix.rows);
  *this = owning(first_row, std::move(lengths));
}

void apply_options(const request& asked, const operands& prepared, row_block& block) {
  if (block.finished) return;
  const bool has_values = block.matrix.value_type != type_id::none;
  if (has_values) {
    with_passes(asked.exec, [&](auto run) {
      run.scale(block.storage.values.data(), block.matrix.value_type, block.matrix.nnz, asked.alpha);
    });
  }
  if (asked.options.add) add_d(asked, block);
  if (block.kept.count > 0 && block.matrix.columns != nullptr) filter_places(asked, block);
  if (block.kept.count > 0 && asked.options.score != score_kind::dot) score_entries(asked, prepared, block);
  if (block.kept.count > 0) filter_values(asked, block);
  if (const auto k = asked.options.top_k;
      k && has_values && std::min(block.kept.count, block.longest_row) > *k) {
    block.kept =
        with_passes(asked.exec, [&](auto run) { return run.keep_largest(block.matrix, block.kept, *k); });
  }
}

}  // namespace rowmill::spgemm
