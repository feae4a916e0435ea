#include "spgemm/row_blocks/block_sources.hpp"

#include <utility>

#include "core/memory_checks.hpp"
#include "sparse/operand.hpp"
#include "spgemm/selective.hpp"
#include "spgemm/sinks.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {

block_source::block_source(const request& asked, const operands& prepared, const cut& windows,
                           std::int64_t first_row, std::int64_t rows, bool values,
                           std::optional<std::int64_t> known_products)
    : asked_{asked},
      exec_{asked.exec},
      windows_{windows},
      first_row_{first_row},
      part_{.a = values ? prepared.a : without_values(prepared.a),
            .b = values ? prepared.b : without_values(prepared.b),
            .labels = prepared.labels,
            .semiring = values ? prepared.semiring : semiring_kind::pattern,
            .half = prepared.half,
            .diagonal = prepared.diagonal + first_row,
            .drop_diagonal = prepared.drop_diagonal},
      value_type_{result_type(part_.semiring, part_.a.value_type)},
      products_{known_products} {
  const entry_range entries = entries_of_rows(exec_, prepared.a, first_row, rows);
  first_entry_ = entries.first;
  part_.a.rows = rows;
  part_.a.nnz = entries.size();
  part_.a.offsets = offsets_of(prepared.a) + first_row;
}

row_block block_source::form(std::int64_t most_entries) {
  any_csr_arrays rows = asked_.empty_result();
  rows.rows = part_.a.rows;
  rows.value_type = value_type_;
  rows.offsets = buffer{exec_, rows.rows + 1, sizeof(std::int64_t)};

  progress_reporter unwatched{exec_};
  const auto into = [&](entry_sink&& out) {
    driver windows{exec_, part_, windows_, unwatched};
    const window_size counted = windows.count(out, 0);
    products_ = counted.products;
    rows.nnz = counted.nnz;
    if (counted.nnz > most_entries) {
      if (windows_.in_panels) rows.offsets = {};
      return;
    }
    asked_.allocate_entries(rows, counted.nnz);
    windows.fill(out, 0);
    restore_columns(rows);
  };
  windows_.in_panels ? into(gathering_sink{exec_, rows, windows_}) : into(in_place_sink{exec_, rows});
  return row_block::owning(first_row_, std::move(rows));
}

row_block block_source::follow_mask() const {
  row_block block = row_block::borrowing(exec_, *asked_.options.mask, first_row_, part_.a.rows);
  const any_csr_view& mask = block.matrix;
  const column_labels& labels = part_.labels;
  if (labels.count > 0) {
    block.kept = with_passes(exec_, [&](auto run) { return run.pick_labelled(mask, labels); });
    block.compact(exec_, asked_.c.column_type);
  }
  block.masked = true;
  block.matrix.value_type = block.storage.value_type = value_type_;
  if (mask.nnz == 0) return block;

  const bool converted = labels.count > 0 || mask.column_type != type_id::int32;
  auto arrays = allocate_together(exec_, "a block of the result",
                                  {{mask.nnz, size_of(value_type_)},
                                   {mask.nnz, sizeof(std::uint8_t)},
                                   {converted ? mask.nnz : 0, sizeof(std::int32_t)}});
  block.storage.values = std::move(arrays[0]);
  block.matrix.values = block.storage.values.data();
  auto* reached = static_cast<std::uint8_t*>(arrays[1].data());
  auto* columns = static_cast<std::int32_t*>(arrays[2].data());
  if (converted) {
    with_kernels(exec_, [&](auto run) {
      labels.count > 0 ? run.rank_columns(mask, labels, {}, columns, type_id::int32)
                       : run.narrow_columns(mask, columns);
    });
  }

  const window_patterns window = patterns();
  const mask_pattern entries{0, mask.nnz, offsets_of(mask),
                             converted ? columns : static_cast<const std::int32_t*>(mask.columns)};
  dispatch_executor(exec_, [&](const auto& held) {
    analyse_masked(held, window, entries, windows_.scratch_bytes)
        ->run(values(), {block.storage.values.data(), reached});
  });
  block.kept = with_passes(exec_, [&](auto run) { return run.pick_flagged(reached, mask.nnz); });
  return block;
}

row_block block_source::sum_pairs(any_csr pairs) const {
  any_csr_arrays rows = std::move(pairs).release();
  rows.cols = asked_.c.cols;
  rows.value_type = value_type_;
  rows.values = buffer{exec_, rows.nnz, size_of(value_type_)};
  if (rows.nnz > 0) {
    const mask_pattern entries{0, rows.nnz, offsets_of(rows),
                               static_cast<const std::int32_t*>(rows.columns.data())};
    dispatch_executor(exec_, [&](const auto& held) {
      analyse_masked(held, patterns(), entries, windows_.scratch_bytes)->run(values(), {rows.values.data()});
    });
  }
  row_block block = row_block::owning(first_row_, std::move(rows));
  restore_columns(block);
  return block;
}

bool block_source::can_keep_largest(std::int64_t k, std::size_t scratch_bytes) {
  const auto can_with = [&](std::int64_t terms) {
    return dispatch_executor(exec_, [&](const auto& held) {
      return spgemm::can_keep_largest(held, patterns(), terms, k, scratch_bytes);
    });
  };
  // What no number of products would allow is refused before they are counted.
  constexpr std::int64_t countless = std::int64_t{1} << 50;
  return can_with(products_.value_or(countless)) && can_with(products());
}

row_block block_source::keep_largest(std::int64_t k, std::size_t scratch_bytes) const {
  const std::int64_t rows = part_.a.rows;
  row_block block =
      row_block::owning(first_row_, sparse::allocate_csr(exec_, "a block of the result", rows, asked_.c.cols,
                                                         rows * k, type_id::int32, value_type_));
  const buffer counts{exec_, rows, sizeof(std::int32_t)};
  const largest_storage out{static_cast<std::int32_t*>(counts.data()),
                            static_cast<std::int32_t*>(block.storage.columns.data()),
                            block.storage.values.data()};
  largest_request wanted{k, std::nullopt};
  if (asked_.options.drop_diagonal && part_.labels.count == 0) wanted.diagonal = asked_.origin + first_row_;
  dispatch_executor(exec_, [&](const auto& held) {
    spgemm::keep_largest(held, patterns(), values(), wanted, out, scratch_bytes);
  });
  with_passes(exec_, [&](auto run) {
    run.lay_out_rows({.each = k}, 0, rows, offsets_of(block.storage));
    block.kept = run.pick_leading(block.matrix, out.counts);
  });
  restore_columns(block);
  block.longest_row = k;
  return block;
}

std::int64_t block_source::products() {
  if (!products_) {
    products_ = with_passes(exec_, [&](auto run) {
      return run.count_products(part_.a, first_entry_, first_entry_ + part_.a.nnz, part_.b);
    });
  }
  return *products_;
}

window_patterns block_source::patterns() const {
  return patterns_of(part_.a, 0, part_.a.rows, part_.a.nnz, part_.b, part_.semiring);
}

/// For a block with int32 columns, which may be too narrow for the result's.
void block_source::restore_columns(row_block& block) const {
  if (part_.labels.count == 0) return;
  block.compact(exec_, asked_.c.column_type);
  restore_columns(block.storage);
}

void block_source::restore_columns(const any_csr_arrays& arrays) const {
  if (part_.labels.count > 0) with_kernels(exec_, [&](auto run) { run.label_columns(arrays, part_.labels); });
}

}  // namespace rowmill::spgemm
