#include "spgemm/row_blocks/block_cut.hpp"

#include <algorithm>

#include "core/memory_checks.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/passes/passes.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

constexpr std::size_t offset_bytes = sizeof(std::int64_t);

/// The last offset of each array and the last word of each entry set, with room to spare.
constexpr std::size_t fixed_block_bytes = 4096;

std::int64_t longest_possible_row(const any_csr_view& matrix) { return std::min(matrix.cols, matrix.nnz); }

/// What sorting D and the mask takes, if they are not known to be sorted.
struct sorting_cost {
  std::size_t copy_bytes = 0;
  std::size_t scratch_bytes = 0;
};

sorting_cost cost_of_sorting(const request& asked) {
  sorting_cost cost;
  for (const optional_csr_view& matrix : {asked.options.add, asked.options.mask}) {
    if (!matrix || matrix->known == structure::sorted) continue;
    any_csr_view copy = *matrix;
    copy.offset_type = type_id::int64;
    cost.copy_bytes += bytes_of(copy);
    cost.scratch_bytes = std::max(cost.scratch_bytes, sort_rows_scratch_bytes(asked.exec, *matrix));
  }
  return cost;
}

operands foreseen_operands(const request& asked) {
  return asked.has_terms() ? foresee(asked.exec, asked.a, asked.b, asked.options) : operands{};
}

cut cut_windows(const request& asked, const operands& prepared, std::size_t row_bytes, std::size_t bytes) {
  if (asked.has_terms()) {
    return choose_cut(asked.exec, prepared, {.row_bytes = row_bytes, .always = true, .whole_rows = true},
                      bytes, asked.bounds);
  }
  const std::size_t fixed_bytes = kernel_scratch_bytes(0);
  const std::int64_t rows =
      std::clamp(static_cast<std::int64_t>(less_or_zero(bytes, fixed_bytes) / row_bytes), std::int64_t{1},
                 asked.bounds.rows);
  return {.bounds = {.rows = rows}, .least_bytes = fixed_bytes + rows * row_bytes};
}

}  // namespace

block_cost cost_of_blocks(const request& asked, const operands& prepared, bool streamed) {
  const multiply_options& options = asked.options;
  const bool in_panels = cut_windows(asked, prepared, offset_bytes, 0).in_panels;
  const bool renumbered = prepared.labels.count > 0;
  const std::size_t value_bytes = size_of(result_type(options.semiring, asked.a.value_type));
  const std::size_t whole_entry_bytes = size_of(asked.c.column_type) + value_bytes;
  block_cost cost{.follows_mask = options.mask && !options.complement_mask && !in_panels};

  // Offsets: of the rows that were counted together, of the block, and of its compacted copy; and those that
  // each option adds.
  cost.row_bytes = 3 * offset_bytes + (options.add ? offset_bytes : 0) + (options.mask ? offset_bytes : 0) +
                   (options.top_k ? top_k_row_bytes + sizeof(std::int32_t) : 0) +
                   (options.triangle != triangle_kind::both ? 2 * offset_bytes : 0) +
                   (options.score != score_kind::dot ? sizeof(line_statistics) : 0) +
                   (options.relative_to != measure_kind::none ? sizeof(double) : 0);

  if (cost.follows_mask) {
    cost.entry_bytes = value_bytes + sizeof(std::uint8_t);
    if (renumbered) cost.entry_bytes += size_of(asked.c.column_type);
    if (renumbered || options.mask->column_type != type_id::int32) cost.entry_bytes += sizeof(std::int32_t);
    cost.longest_row = longest_possible_row(*options.mask);
  } else if (asked.has_terms()) {
    cost.longest_row = longest_possible_row(prepared.b);
  }
  if (!cost.follows_mask || options.add) cost.entry_bytes = std::max(cost.entry_bytes, whole_entry_bytes);
  const bool copied =
      options.add || in_panels || (renumbered && options.top_k) || (streamed && !asked.keeps_pattern());
  cost.entry_bytes += entry_set_bytes + (copied ? whole_entry_bytes : 0);
  if (options.add) cost.longest_row += longest_possible_row(*options.add);
  return cost;
}

std::int64_t measure_longest_row(const request& asked, const operands& prepared, const block_cost& cost) {
  return with_passes(asked.exec, [&](auto run) {
    const std::int64_t added = asked.options.add ? sparse::longest_row(asked.exec, *asked.options.add) : 0;
    if (!asked.has_terms()) return added;
    return added + (cost.follows_mask
                        ? sparse::longest_row(asked.exec, *asked.options.mask)
                        : run.heaviest_row(prepared.a, prepared.b, longest_possible_row(prepared.b)));
  });
}

block_cut choose_block_cut(const request& asked, const operands& prepared, const block_cost& cost,
                           std::size_t bytes) {
  const std::size_t reserved = array_request{cost.longest_row, cost.entry_bytes}.bytes() + fixed_block_bytes;
  const std::size_t spare = less_or_zero(bytes, reserved);
  const cut windows = cut_windows(asked, prepared, cost.row_bytes, spare / 2);
  const auto more_entries = static_cast<std::int64_t>(
      less_or_zero(spare, std::max(spare / 2, windows.least_bytes)) / cost.entry_bytes);
  return {windows, std::min(cost.longest_row + more_entries, asked.bounds.c_entries),
          reserved + windows.least_bytes};
}

std::size_t sorted_copy_bytes(const request& asked) { return cost_of_sorting(asked).copy_bytes; }

std::size_t preparation_bytes(const request& asked) {
  const sorting_cost sorting = cost_of_sorting(asked);
  return sorting.copy_bytes + std::max(sorting.scratch_bytes, foreseen_operands(asked).peak_bytes);
}

/// Blocks need more than windows that are written in place, so their need serves for both.
std::size_t sufficient_limit_for(const request& asked, bool streamed) {
  const operands foreseen = foreseen_operands(asked);
  const block_cut least = choose_block_cut(asked, foreseen, cost_of_blocks(asked, foreseen, streamed), 0);
  return std::max(preparation_bytes(asked),
                  sorted_copy_bytes(asked) + foreseen.held_bytes + least.least_bytes);
}

}  // namespace rowmill::spgemm
