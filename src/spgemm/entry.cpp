// The product's one compiled entry: validate, prepare the operands, choose a cut, and drive it into a sink.
#include "spgemm/entry.hpp"

#include <algorithm>
#include <utility>

#include "core/memory_checks.hpp"
#include "sparse/operand.hpp"
#include "spgemm/sinks.hpp"
#include "spgemm/validate.hpp"

namespace rowmill {
namespace spgemm {
namespace {

/// With no limit, the contract allows the operands' bytes, this much more, and a part of the result's.
constexpr std::size_t fixed_workspace_bytes = 16'000'000;
constexpr std::size_t result_bytes_per_workspace_byte = 4;

/// Counting's part of the work, as progress is reported.
constexpr double counting_share = 0.3;

std::size_t available_bytes(const any_executor& exec) {
  return dispatch_executor(exec, [](const auto& held) { return resource_of(held)->available(); });
}

std::size_t less_or_zero(std::size_t bytes, std::size_t taken) { return bytes - std::min(bytes, taken); }

/// One call of `multiply` or `estimate`.
class product_call {
 public:
  product_call(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
               const multiply_options& options, const window_bounds& bounds, bool forming)
      : exec_{exec}, options_{options}, bounds_{bounds}, a_{a}, b_{b}, progress_{exec, options.progress} {
    validate(exec, a, b, options, forming);
    check_operands(exec, a_, b_);
    c_.rows = options.transpose_a ? a.cols : a.rows;
    c_.cols = options.transpose_b ? b.rows : b.cols;
    c_.column_type =
        sparse::column_type_for(c_.cols, a.column_type == type_id::int64 ? a.column_type : b.column_type);
    c_.value_type = a.value_type;
    c_.memory = exec.memory();
    offset_bytes_ = array_request{c_.rows, sizeof(std::int64_t)}.bytes() + sizeof(std::int64_t);
    progress_.report(0);
  }

  any_csr multiply() {
    if (has_terms()) {
      staging_ = {.entry_bytes = sizeof(std::int32_t) + size_of(c_.value_type)};
      form(prepare_within_limit(a_, b_));
    } else {
      allocate_offsets();
      zero_bytes(exec_, c_.offsets.data(), c_.offsets.bytes());
    }
    progress_.report(1);
    return {std::move(c_), structure::sorted};
  }

  void estimate() {
    if (has_terms()) {
      staging_ = {.always = true};
      const operands prepared = prepare_within_limit(without_values(a_), without_values(b_));
      const cut chosen = cut_for(prepared, workspace_bytes(prepared));
      discarding_sink out{exec_, chosen};
      counted_ = driver{exec_, prepared, chosen, progress_}.count(out, 1);
    }
    progress_.report(1);
  }

  [[nodiscard]] product_size size() const {
    return {c_.rows, c_.cols, counted_.nnz, counted_.products, offset_bytes_ + entry_bytes()};
  }

 private:
  static any_csr_view without_values(any_csr_view matrix) {
    matrix.values = nullptr;
    matrix.value_type = type_id::none;
    return matrix;
  }

  [[nodiscard]] bool has_terms() const { return a_.nnz > 0 && b_.nnz > 0; }
  [[nodiscard]] bool limited() const { return options_.memory_limit != 0; }

  [[nodiscard]] std::size_t entry_bytes() const {
    return array_request{counted_.nnz, size_of(c_.column_type) + size_of(c_.value_type)}.bytes();
  }

  [[nodiscard]] operands prepare_within_limit(const any_csr_view& a, const any_csr_view& b) const {
    if (limited()) cut_for(foresee(exec_, a, b, options_), 0);
    return prepare(exec_, a, b, options_);
  }

  /// What windows may use before the result's size is known.
  [[nodiscard]] std::size_t workspace_bytes(const operands& prepared) const {
    // No machine has this much, and sums of such sizes do not wrap.
    constexpr std::size_t most_bytes = std::size_t{1} << 60;
    if (limited()) return less_or_zero(std::min(options_.memory_limit, most_bytes), prepared.held_bytes);
    const std::size_t label_bytes = prepared.labels.count * size_of(prepared.labels.type);
    return less_or_zero(bytes_of(a_) + bytes_of(b_) + fixed_workspace_bytes, label_bytes);
  }

  /// What they may add to that once it is.
  [[nodiscard]] std::size_t added_workspace_bytes() const {
    if (limited()) return 0;
    const std::size_t allowed = size().bytes / result_bytes_per_workspace_byte;
    if (exec_.cpu() == nullptr || allowed < smallest_checked_bytes) return allowed;
    // The result's pages are not touched yet, so the system still calls them free.
    return std::min(allowed, less_or_zero(available_bytes(exec_), entry_bytes()) / 2);
  }

  /// A limit is an error if no cut fits it; the contract's own bound gives way instead.
  cut cut_for(const operands& prepared, std::size_t bytes) const {
    const cut chosen = choose_cut(exec_, prepared, staging_, bytes, bounds_);
    const std::size_t needed = std::max(prepared.peak_bytes, prepared.held_bytes + chosen.least_bytes);
    if (limited() && needed > options_.memory_limit) {
      detail::fail(error_kind::out_of_memory, "a memory limit of ", describe_bytes(options_.memory_limit),
                   " is too small for this product; ", describe_bytes(needed), " would do");
    }
    return chosen;
  }

  void allocate_offsets() {
    c_.offsets = std::move(allocate_together(exec_, "the result's array of row offsets",
                                             {{c_.rows + 1, sizeof(std::int64_t)}})[0]);
  }

  /// Scratch that only buys speed must not crowd out a result that fits: if memory runs out, it starts again
  /// with less.
  void form(const operands& prepared) {
    std::size_t workspace = workspace_bytes(prepared);
    cut chosen = cut_for(prepared, workspace);
    allocate_offsets();
    for (bool first_try = true;; first_try = false) {
      try {
        drive(prepared, chosen, first_try);
        break;
      } catch (const error& failure) {
        if (failure.kind() != error_kind::out_of_memory || chosen.least_bytes > workspace) throw;
        c_.columns = {};
        c_.values = {};
        const std::size_t room = less_or_zero(available_bytes(exec_), entry_bytes());
        workspace = std::min(workspace, room) / 2;
        chosen = choose_cut(exec_, prepared, staging_, workspace, bounds_);
        if (chosen.least_bytes > room) throw;
      }
    }
    if (prepared.labels.count > 0)
      with_kernels(exec_, [&](auto run) { run.label_columns(c_, prepared.labels); });
  }

  void drive(const operands& prepared, const cut& chosen, bool scratch_may_grow) {
    const auto into = [&](entry_sink&& out) {
      driver windows{exec_, prepared, chosen, progress_};
      counted_ = windows.count(out, counting_share);
      auto arrays = allocate_together(
          exec_, "the result",
          {{counted_.nnz, size_of(c_.column_type)}, {counted_.nnz, size_of(c_.value_type)}});
      c_.nnz = counted_.nnz;
      c_.columns = std::move(arrays[0]);
      c_.values = std::move(arrays[1]);
      windows.fill(out, scratch_may_grow ? added_workspace_bytes() : 0);
    };
    chosen.in_panels ? into(gathering_sink{exec_, c_, chosen}) : into(in_place_sink{exec_, c_});
  }

  const any_executor& exec_;
  const multiply_options& options_;
  const window_bounds& bounds_;
  any_csr_view a_;
  any_csr_view b_;
  progress_reporter progress_;
  staging_cost staging_;
  any_csr_arrays c_;
  std::size_t offset_bytes_ = 0;
  window_size counted_;
};

}  // namespace

any_csr multiply_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                        const any_csr_view& b, const multiply_options& options, product_size* size) {
  return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
    product_call call{exec, a, b, options, bounds, true};
    any_csr c = call.multiply();
    if (size != nullptr) *size = call.size();
    return c;
  });
}

product_size estimate_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                             const any_csr_view& b, const multiply_options& options) {
  return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
    product_call call{exec, a, b, options, bounds, false};
    call.estimate();
    return call.size();
  });
}

}  // namespace spgemm

any_csr multiply(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options, product_size* size) {
  return spgemm::multiply_within({}, exec, a, b, options, size);
}

product_size multiply_in_blocks(const any_executor& /*exec*/, const any_csr_view& /*a*/,
                                const any_csr_view& /*b*/, const block_receiver& /*receive*/,
                                const multiply_options& /*options*/) {
  detail::fail(error_kind::invalid_argument, "multiply_in_blocks is not yet supported");
}

product_size estimate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                      const multiply_options& options) {
  return spgemm::estimate_within({}, exec, a, b, options);
}

}  // namespace rowmill
