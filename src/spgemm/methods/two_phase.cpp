// Gustavson's product in two phases, symbolic and numeric, which serves any job. And three methods that are
// made of it, or stand in for it.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/method.hpp"

namespace rowmill::spgemm {
namespace {

/// The window's rows times a part of B, whose column 0 is B's `first_column`.
any_csr_arrays form_with(window& part, const any_csr_arrays& b, std::int64_t first_column) {
  job& work = part.work;
  window_patterns patterns = part.patterns();
  patterns.b = patterns_of(work.prob, work.prepared.a.csr, b.view(), part.rows).b;
  auto product = dispatch_executor(
      work.exec, [&](const auto& held) { return analyse(held, patterns, part.scratch_bytes); });
  any_csr_arrays rows =
      part.form(std::move(product), work.column_type, work.sum_type, {work.values().a, b.values.data()});
  part.products = window_size::uncounted;
  with_kernels(work.exec, [&](auto run) {
    void* columns = rows.columns.data();
    if (first_column != 0)
      run.shift(sparse::columns_of(rows.view()), rows.nnz, first_column, columns, rows.column_type);
    if (const column_labels labels = work.prepared.b.labels; labels.count > 0)
      run.label_columns({rows.view(), labels}, rows.nnz, columns, rows.column_type);
  });
  return rows;
}

std::unique_ptr<window_product> no_entries(window& part) {
  const job& work = part.work;
  any_csr_arrays none = sparse::allocate_csr(work.exec, "a window of the result", part.rows.size(),
                                             work.prob.c.csr.cols, 0, work.column_type, work.sum_type);
  zero_bytes(work.exec, none.offsets.data(), none.offsets.bytes());
  return std::make_unique<stored_window>(work.exec, std::move(none));
}

/// Either derives much from B, so a job has only one.
std::optional<method> offer_pruned_or_search(job& work) {
  std::optional<method> pruned = work.prob.within.always_searches ? std::nullopt : offer_pruned(work);
  return pruned ? pruned : offer_search(work);
}

std::optional<method> offer_of_back_end(job& work) {
  return dispatch_executor(work.exec, [&](const auto& held) { return offer_own(held, work); });
}

}  // namespace

std::unique_ptr<window_product> start_two_phase(window& part, const window_patterns& patterns) {
  const job& work = part.work;
  auto product = dispatch_executor(
      work.exec, [&](const auto& held) { return analyse(held, patterns, part.scratch_bytes); });
  const column_labels labels = work.prepared.b.labels;
  if (labels.count == 0 || work.prob.wanted == goal::plan) return product;
  return after_fill(std::move(product), part.rows, [&work, labels](const window_rows& rows) {
    void* columns = advanced(rows.arrays.columns, rows.entries.first, rows.arrays.column_type);
    const any_csr_view numbered{.columns = columns, .column_type = rows.arrays.column_type};
    with_kernels(work.exec, [&](auto run) {
      run.label_columns({numbered, labels}, rows.entries.size(), columns, numbered.column_type);
    });
  });
}

std::optional<method> offer_two_phase(job& work) {
  return method{.absorbs = work.can_halve() && !work.stages.active.has(stage::add) ? stage_set{stage::band}
                                                                                   : stage_set{},
                .is_optional = false,
                .start = [](window& part) {
                  part.fit_back_end();
                  return start_two_phase(part, part.patterns(part.work.can_halve()));
                }};
}

std::optional<method> offer_no_terms(job& work) {
  if (work.prob.has_terms()) return std::nullopt;
  return method{.cost = {.row_bytes = sizeof(std::int64_t)}, .is_optional = false, .start = [](window& part) {
                  part.products = 0;
                  return no_entries(part);
                }};
}

/// A B that is too large for a back end goes in panels of columns, each a copy, whose results are merged.
std::optional<method> offer_panels(job& work) {
  if (!needs_panels(work.prob, work.prepared.b.csr)) return std::nullopt;
  const auto start = [](window& part) {
    job& own = part.work;
    const any_csr_view& b = own.prepared.b.csr;
    const std::int64_t max_cols = std::min<std::int64_t>(own.prob.within.cols, INT32_MAX);
    const std::int64_t max_entries = max_panel_entries(own.prob, b);
    part.fit_back_end();
    std::unique_ptr<window_product> merged = no_entries(part);
    for (index_range columns{0, std::min(b.cols, max_cols)}; columns.first < b.cols;) {
      const auto entries = with_kernels(own.exec, [&](auto run) { return run.count_entries(b, columns); });
      if (entries > max_entries) {
        if (columns.size() == 1)
          detail::fail(error_kind::overflow, "a column of B has ", entries,
                       " entries, but this executor takes at most ", max_entries);
        columns.end -= columns.size() / 2;
        continue;
      }
      if (entries > 0) {
        const any_csr_arrays piece = form_with(
            part, with_kernels(own.exec, [&](auto run) { return run.slice(b, columns, columns.first); }),
            columns.first);
        auto sum = with_kernels<stage_kernels>(own.exec, [&](auto run) {
          return run.add(part.form(std::move(merged)), {0, piece.rows}, {piece.view()});
        });
        merged = std::make_unique<stored_window>(own.exec, part.form(std::move(sum)));
      }
      columns = {columns.end, std::min(b.cols, columns.end + std::min(2 * columns.size(), max_cols))};
    }
    return merged;
  };
  return method{
      .cost = {8 * sizeof(std::int64_t), 4 * work.entry_bytes()}, .is_optional = false, .start = start};
}

/// Where entries have many terms each, a back end saves little by stopping at the diagonal. A triangle's rows
/// then go in strips, each with a copy of only the columns of B that it needs.
std::optional<method> offer_strips(job& work) {
  // A strip's copy of B, and the back end's look at it, cost this many products for each entry and row of B.
  constexpr double products_per_b_entry = 4;
  constexpr double max_strips = 32;
  // Less than this leaves threads idle, or a GPU waiting for the host.
  const bool is_cpu = work.exec.cpu() != nullptr;
  const double min_strip_products = is_cpu ? 1 << 16 : 1 << 26;
  const std::int64_t min_strip_rows = is_cpu ? 1 : 1024;

  const any_csr_view& b = work.prepared.b.csr;
  std::int64_t strip_rows = work.prob.within.rows;
  if (!work.can_halve()) return std::nullopt;
  if (!work.prob.within.always_strips) {
    if (work.sum_type == type_id::none || !work.has_long_sums()) return std::nullopt;
    // Strips waste half the work of one of them, and each has its overhead.
    const double products = work.profile().products_in(work.all_rows());
    const double overhead = products_per_b_entry * static_cast<double>(b.nnz + b.rows);
    const double strips =
        std::min({std::sqrt(products / 2 / overhead), max_strips, products / min_strip_products});
    if (strips < 2) return std::nullopt;
    strip_rows = std::max(detail::divide_up(work.all_rows().size(), std::llround(strips)), min_strip_rows);
  }
  const auto start = [strip_rows](window& part) -> std::unique_ptr<window_product> {
    job& own = part.work;
    const any_csr_view& whole = own.prepared.b.csr;
    if (bytes_of(whole) > part.room + (part.scratch_bytes / 2)) return nullptr;
    part.scratch_bytes = less_or_zero(part.scratch_bytes, bytes_of(whole) / 2);
    part.rows.end = part.rows.first + std::min(part.rows.size(), strip_rows);
    part.fit_back_end();
    const auto diagonal = [&](std::int64_t row) {
      return std::clamp<std::int64_t>(own.stages.band.origin + row, 0, whole.cols);
    };
    const index_range columns = own.stages.band.triangle == triangle_kind::upper
                                    ? index_range{diagonal(part.rows.first), whole.cols}
                                    : index_range{0, diagonal(part.rows.end)};
    const any_csr_arrays strip =
        with_kernels(own.exec, [&](auto run) { return run.slice(whole, columns, 0); });
    if (strip.nnz == 0) return no_entries(part);
    return std::make_unique<stored_window>(own.exec, form_with(part, strip, 0));
  };
  return method{.cost = {.entry_bytes = work.entry_bytes()}, .start = start};
}

std::vector<method> methods_for(job& work) {
  std::vector<method> offered;
  for (const auto offer :
       {offer_no_terms, offer_distances, offer_panels, offer_dense, offer_one_phase, offer_masked,
        offer_pruned_or_search, offer_strips, offer_largest, offer_of_back_end, offer_two_phase}) {
    if (std::optional<method> one = offer(work)) offered.push_back(*std::move(one));
    if (!offered.empty() && !offered.back().is_optional) break;
  }
  return offered;
}

}  // namespace rowmill::spgemm
