// Running a plan, and what a run asks of its arguments.
#include <algorithm>
#include <array>

#include "core/fp_mode.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/plan.hpp"

namespace rowmill::spgemm {
namespace {

using detail::fail;
using detail::operand_field;
using detail::option_field;

bool same_sizes(const any_csr_view& one, const any_csr_view& other) {
  return one.rows == other.rows && one.cols == other.cols && one.nnz == other.nnz;
}

/// For each comparison, the first row that differs, or INT64_MAX.
std::vector<std::int64_t> changed_rows(const any_executor& exec,
                                       const std::vector<pattern_comparison>& patterns) {
  const buffer found{exec, std::ssize(patterns), sizeof(std::int64_t)};
  with_kernels<value_kernels>(exec, [&](auto run) {
    std::int64_t* row = elements_of(found);
    for (const auto& [given, known, labels] : patterns)
      run.find_changed_row(given.csr, {known.csr, labels}, row++);
  });
  std::vector<std::int64_t> rows(patterns.size());
  copy_bytes(exec, rows.data(), memory_kind::host, found.data(), exec.memory(), found.bytes());
  return rows;
}

/// Refuses an operand's values if writing the result would change them.
void require_apart(const char* name, any_values operand, any_values result) {
  const auto first = [](any_values values) { return reinterpret_cast<std::uintptr_t>(values.data); };
  const auto end = [&](any_values values) { return first(values) + (values.size * size_of(values.type)); };
  if (std::max(first(operand), first(result)) < std::min(end(operand), end(result))) {
    fail(error_kind::invalid_argument, "the result's values overlap those of ", operand_field(name),
         ": run into another result");
  }
}

/// For `add` or `beta` in a run of a plan that has no D.
[[noreturn]] void fail_without_addend(const char* option) {
  fail(error_kind::invalid_argument, option_field(option),
       " needs a plan that was made with the pattern of D, as the option ", option_field("add"));
}

}  // namespace

void require_values(const char* name, const any_executor& exec, any_values values, std::int64_t count,
                    type_id type) {
  if (values.size != count) {
    fail(error_kind::invalid_argument, "the plan takes ", count, " values for ", operand_field(name),
         ", not ", values.size);
  }
  if (count == 0) return;
  if (values.type != type) {
    fail(error_kind::invalid_type, "the plan takes ", name_of(type), " values for ", operand_field(name),
         ", not ", name_of(values.type));
  }
  sparse::require_memory(exec, values.memory, name);
  blaming(name, [&] { sparse::require_array(values.data, count, type, "values"); });
}

bool same_pattern(const any_executor& exec, const any_csr_view& one, const any_csr_view& other) {
  return same_sizes(one, other) && changed_rows(exec, {{one, other}}).front() == INT64_MAX;
}

void plan::require_form(bool with_r) const {
  if (with_r == takes_r_) return;
  fail(error_kind::invalid_argument, "this plan was made ", takes_r_ ? "with" : "without",
       " R, and must be run ", takes_r_ ? "with" : "without", " it");
}

void plan::list_patterns(const plan_patterns& given, std::vector<pattern_comparison>& list) const {
  if (given.add && !d_) fail_without_addend("add");
  if (inner_) inner_->list_patterns({.a = given.a, .b = given.b}, list);
  if (const std::optional<matrix>& left = inner_ ? given.r : given.a) list.push_back({*left, a_->given()});
  if (given.b && !inner_) list.push_back({*given.b, b_->given()});
  if (given.add) list.push_back({*given.add, d_->given()});
  if (!given.c) return;
  list.push_back({*given.c, {c_.view(), shape_.block}, prepared_.b.labels});
  list.back().known.name = "the result";
}

void plan::require_patterns(const plan_patterns& given) const {
  require_form(given.r.has_value());
  for (const auto& [factor, name] :
       {std::pair{given.r, "R"}, {given.a, "A"}, {given.b, inner_ ? "P" : "B"}}) {
    if (factor) require_unambiguous(options_, name, factor->csr.summed);
  }
  if (given.add) require_unambiguous(options_, "D", given.add->csr.summed);
  std::vector<pattern_comparison> patterns;
  list_patterns(given, patterns);
  for (const auto& [found, known, labels] : patterns) {
    const char* name = known.name;
    if (found.block != known.block) {
      fail(error_kind::invalid_argument, operand_field(name), " has blocks of ", found.block.height, " x ",
           found.block.width, ", but the plan's are ", known.block.height, " x ", known.block.width);
    }
    const any_csr_view& csr = found.csr;
    blaming(name, [&] { sparse::require_description(without_values(csr)); });
    sparse::require_memory(exec_, csr.memory, name);
    if (!same_sizes(csr, known.csr)) {
      fail(error_kind::invalid_argument, "the pattern of ", operand_field(name), " has changed: it is ",
           csr.rows, " x ", csr.cols, " with ", csr.nnz, " entries, and the plan's is ", known.csr.rows,
           " x ", known.csr.cols, " with ", known.csr.nnz);
    }
  }
  const std::vector<std::int64_t> rows = changed_rows(exec_, patterns);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at] == INT64_MAX) continue;
    fail(error_kind::invalid_argument, "the pattern of ", operand_field(patterns[at].known.name),
         " has changed: row ", rows[at], " is not the plan's");
  }
}

void plan::run(const plan_values& values, any_mutable_values c,
               const run_options<any_values>& options) const {
  const default_fp_mode mode;
  const type_id type = shape_.csr.value_type;
  require_form(values.r.has_value());
  require_values("the result", exec_, c, size_.nnz, type);
  const auto require_operand = [&](const planned_operand& operand, any_values given) {
    const matrix& pattern = operand.given();
    require_values(pattern.name, exec_, given, pattern.csr.nnz * pattern.block.numbers(), type);
    require_apart(pattern.name, given, c);
  };
  any_values a = values.a;
  any_values b = values.b;
  any_mutable_values product;
  if (inner_) {
    require_operand(*inner_->a_, values.a);
    require_operand(*inner_->b_, values.b);
    a = values.r.value_or(values.b);
    b = product = {inner_values_.data(), inner_->size().nnz, type, exec_.memory()};
  }
  if (reads_values(options_.semiring)) {
    require_operand(*a_, a);
    require_operand(*b_, b);
  }
  const sparse::factor alpha = sparse::factor_of(options.alpha, type, "alpha");
  const sparse::factor beta = sparse::factor_of(options.beta, type, "beta");
  const bool scales_d = d_ && !beta.is_one && !beta.is_zero;
  if ((!alpha.is_one || scales_d) && options_.semiring != semiring_kind::plus_times)
    fail(error_kind::invalid_argument, option_field(alpha.is_one ? "beta" : "alpha"), " needs ",
         detail::option_with_choice("semiring", "plus_times"));
  if (!d_ && (options.add.size != 0 || !(beta.is_one || beta.is_zero)))
    fail_without_addend(options.add.size != 0 ? "add" : "beta");
  if (d_ && !beta.is_zero) require_operand(*d_, options.add);

  if (inner_) inner_->run({.a = values.a, .b = values.b}, product, {});
  compute({a.data, b.data}, options.add.data, alpha, beta, c.data, {});
  if (exec_.cpu() != nullptr) check();
}

void plan::compute(const window_values& given, const void* addend, const sparse::factor& alpha,
                   const sparse::factor& beta, void* sums, const std::function<void(double)>& advance) const {
  const type_id type = shape_.csr.value_type;
  const std::int64_t numbers = shape_.block.numbers();
  auto* notes = elements_of<overflow_notes>(notes_);
  const auto prepared = [&](const planned_operand& operand, const void* values, int number) {
    return operand.prepare(exec_, values, notes != nullptr ? notes->repeats + number : nullptr);
  };
  const window_values values{prepared(*a_, given.a, 0), prepared(*b_, given.b, 1)};
  window_storage c = storage_of(c_);
  c.values = sums;
  c.value_type = type;
  for (const saved_window& part : saved_) {
    window_storage own = c;
    own.offsets += part.rows.first;
    part.product->refill(values, own);
    if (advance) advance(part.share);
  }
  if (!alpha.is_one) with_kernels(exec_, [&](auto run) { run.scale(sums, type, size_.nnz, alpha); });
  any_csr_view d{};
  if (d_) {
    d = d_->graph();
    d.values = beta.is_zero ? nullptr : prepared(*d_, addend, 2);
    with_kernels<value_kernels>(exec_, [&](auto run) {
      run.add_addend({d.nnz, numbers, elements_of(d_in_result_), elements_of(d_in_product_),
                      operators_of(options_.semiring).addition},
                     type, beta, d.values, sums);
    });
  }
  if (notes == nullptr) return;

  any_csr_view a = saved_.empty() ? any_csr_view{} : prepared_.a.csr;
  any_csr_view b = prepared_.b.csr;
  a.values = saved_.empty() ? nullptr : values.a;
  b.values = values.b;
  exact_product exact = exact_product_of(options_, alpha, beta, a, {b, prepared_.b.labels}, b.values, d);
  exact.max_terms = max_terms_;
  exact.c_labels = prepared_.b.labels;
  exact.height = shape_.block.height;
  exact.inner = inner_numbers_;
  exact.width = shape_.block.width;
  exact.largest = &notes->largest;
  find_magnitudes(exec_, exact, a, b, d);
  with_kernels<stage_kernels>(
      exec_, [&](auto run) { run.recompute(exact, {{0, c_.rows}, c_.nnz, c}, {}, &notes->result); });
}

void plan::clear_notes() const {
  const overflow_notes none;
  copy_bytes(exec_, notes_.data(), exec_.memory(), &none, memory_kind::host, sizeof none);
}

void plan::check() const {
  if (notes_.data() == nullptr) return;
  overflow_notes found;
  copy_bytes(exec_, &found, memory_kind::host, notes_.data(), exec_.memory(), sizeof found);
  const std::int64_t* repeat = std::ranges::min_element(found.repeats);
  if (std::min(found.result, *repeat) != unbounded) clear_notes();
  if (inner_) inner_->check();
  if (*repeat != unbounded)
    fail_repeat_overflow(std::array{&a_, &b_, &d_}[repeat - found.repeats]->value().given().name, *repeat);
  if (found.result == unbounded) return;
  fail_overflow(exec_, sparse::sorted_rows{c_.view()}, origin_, found.result,
                {.is_unsigned = options_.unsigned_values,
                 .is_inner = is_inner_,
                 .c_labels = prepared_.b.labels,
                 .height = shape_.block.height,
                 .width = shape_.block.width});
}

}  // namespace rowmill::spgemm
