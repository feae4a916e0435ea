#include "spgemm/in_place.hpp"

#include <algorithm>
#include <utility>

#include "core/memory_checks.hpp"
#include "spgemm/passes/passes.hpp"
#include "spgemm/sinks.hpp"

namespace rowmill::spgemm {
namespace {

/// Counting's part of the work, as progress is reported.
constexpr double counting_share = 0.3;

cut cut_within_limit(const request& asked, const operands& prepared, staging_cost staging,
                     std::size_t bytes) {
  const cut chosen = choose_cut(asked.exec, prepared, staging, bytes, asked.bounds);
  asked.require_limit_of(std::max(prepared.peak_bytes, prepared.held_bytes + chosen.least_bytes));
  return chosen;
}

operands prepare_within_limit(const request& asked, staging_cost staging, empty_rows rows) {
  if (asked.limited())
    cut_within_limit(asked, foresee(asked.exec, asked.a, asked.b, asked.options, rows), staging, 0);
  return asked.prepare_operands(rows);
}

std::size_t room_beside_result(const request& asked, const window_size& counted) {
  return less_or_zero(available_bytes(asked.exec), asked.entry_bytes(counted.nnz));
}

class in_place_product {
 public:
  in_place_product(request& asked, any_csr_arrays& c)
      : asked_{asked},
        exec_{asked.exec},
        c_{c},
        staging_{.entry_bytes = sizeof(std::int32_t) + size_of(c.value_type)},
        prepared_{prepare_within_limit(asked, staging_, empty_rows::keep)} {}

  /// Scratch that only buys speed must not crowd out a result that fits: if memory runs out, it starts again
  /// with less.
  window_size form() {
    std::size_t workspace = asked_.workspace_bytes(prepared_);
    cut chosen = cut_within_limit(asked_, prepared_, staging_, workspace);
    c_.offsets = asked_.allocate_offsets();
    for (bool first_try = true;; first_try = false) {
      try {
        drive(chosen, first_try);
        break;
      } catch (const error& failure) {
        if (failure.kind() != error_kind::out_of_memory || chosen.least_bytes > workspace) throw;
        c_.columns = {};
        c_.values = {};
        const std::size_t room = room_beside_result(asked_, counted_);
        workspace = std::min(workspace, room) / 2;
        chosen = choose_cut(exec_, prepared_, staging_, workspace, asked_.bounds);
        if (chosen.least_bytes > room) throw;
      }
    }
    if (prepared_.labels.count > 0)
      with_kernels(exec_, [&](auto run) { run.label_columns(c_, prepared_.labels); });
    with_passes(exec_, [&](auto run) { run.scale(c_.values.data(), c_.value_type, c_.nnz, asked_.alpha); });
    return counted_;
  }

 private:
  void drive(const cut& chosen, bool scratch_may_grow) {
    const auto into = [&](entry_sink&& out) {
      driver windows{exec_, prepared_, chosen, asked_.progress};
      counted_ = windows.count(out, counting_share);
      asked_.allocate_entries(c_, counted_.nnz);
      windows.fill(out, scratch_may_grow ? workspace_for_filling(asked_, counted_) : 0);
    };
    chosen.in_panels ? into(gathering_sink{exec_, c_, chosen}) : into(in_place_sink{exec_, c_});
  }

  request& asked_;
  const any_executor& exec_;
  any_csr_arrays& c_;
  staging_cost staging_;
  operands prepared_;
  window_size counted_;
};

}  // namespace

std::size_t workspace_for_filling(const request& asked, const window_size& counted) {
  const std::size_t allowed = asked.added_workspace_bytes(asked.size_with(counted).bytes);
  if (asked.exec.cpu() == nullptr || allowed < smallest_checked_bytes) return allowed;
  // The result's pages are not touched yet, so the system still calls them free.
  return std::min(allowed, room_beside_result(asked, counted) / 2);
}

any_csr_arrays multiply_in_place(request& asked, window_size& counted) {
  any_csr_arrays c = asked.empty_result();
  if (asked.has_terms()) {
    counted = in_place_product{asked, c}.form();
  } else {
    c.offsets = asked.allocate_offsets();
    zero_bytes(asked.exec, c.offsets.data(), c.offsets.bytes());
  }
  return c;
}

window_size count_product(request& asked) {
  if (!asked.has_terms()) return {};
  const staging_cost staging{.always = true};
  // A triangle needs the rows' own numbers.
  const operands prepared = prepare_within_limit(
      asked, staging, asked.halved_in_back_end ? empty_rows::keep : empty_rows::may_drop);
  const cut chosen = cut_within_limit(asked, prepared, staging, asked.workspace_bytes(prepared));
  discarding_sink out{asked.exec, chosen};
  return driver{asked.exec, prepared, chosen, asked.progress}.count(out, 1);
}

}  // namespace rowmill::spgemm
