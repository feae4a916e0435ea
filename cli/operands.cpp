#include "operands.hpp"

#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/product_rules.hpp>

#include <algorithm>
#include <utility>

namespace rowmill::cli {

operands::operands(const arguments& given, const reader& read_file) : given_{given}, factors_{given.factors} {
  arguments unvalued = given;
  unvalued.drop_values = true;
  const auto read = [&](const std::string& name, bool with_values) {
    if (matrices_.contains(name)) return;
    matrices_.emplace(name, read_file(name, with_values ? given : unvalued));
  };
  const bool with_values = reads_values(given.product.semiring);
  for (const std::string& name : given.factors) read(name, with_values || given.add == name);
  if (given.add) read(*given.add, true);
  if (with_values) promote_types();
  arguments of_vectors = given;
  of_vectors.type = type_id::float64;
  for (const vector_option& each : vector_options) {
    if (const auto& name = given.*each.file; name && !matrices_.contains(*name))
      matrices_.emplace(*name, read_file(*name, of_vectors));
  }
  if (given.mask) read(*given.mask, false);
  require_use_of_reading_flags(matrices_, given);
  ids_ = match_operands(matrices_, given, matches_);
  for (std::size_t at = 0; at < vectors_.size(); ++at) {
    if (const auto& name = given.*vector_options[at].file) vectors_[at] = {vector_options[at], named(*name)};
  }
}

operands::operands(const cuda_executor& gpu, const operands& on_host)
    : given_{on_host.given_}, factors_{on_host.factors_} {
  for (const auto& [name, file] : on_host.matrices_)
    matrices_.emplace(name, labelled_matrix{copy_to(gpu, file.matrix)});
  for (std::size_t at = 0; at < vectors_.size(); ++at) vectors_[at] = {gpu, on_host.vectors_[at]};
}

void operands::replace_first_factor(any_csr matrix) {
  const std::string name = std::exchange(factors_.front(), std::string(1, '\0'));  // No file is called that.
  if (std::ranges::count(factors_, name) == 0 && given_.add != name && given_.mask != name)
    matrices_.erase(name);
  matrices_.insert_or_assign(factors_.front(), labelled_matrix{std::move(matrix)});
}

named_matrices operands::release_ids() && {
  for (auto& [name, file] : matrices_) file.matrix = {{}, structure::unchecked};
  return std::move(matrices_);
}

void operands::describe(report& summary) const {
  describe_ids(summary, matrices_, given_, ids_);
  for (const std::string& match : matches_) summary.line("matched", match);
}

void operands::promote_types() {
  type_id type = factor(0).value_type;
  for (const auto& [name, file] : matrices_) type = promote(type, file.matrix.view().value_type);
  const bool gives_fractions =
      given_.product.score != score_kind::dot || given_.row_scale || given_.column_scale;
  if (gives_fractions && type == type_id::int64 && given_.type == type_id::none) type = type_id::float64;
  for (auto& [name, file] : matrices_) {
    const any_csr_view found = file.matrix;
    const cpu_executor cpu{.threads = given_.threads};
    if (found.value_type == type) continue;
    const bool takes_differences = given_.is_search && given_.search.metric <= metric_kind::manhattan;
    if (given_.product.score == score_kind::pearson || takes_differences) require_exact_reals(cpu, found);
    file.matrix = convert(cpu, found, type, found.column_type);
  }
}

multiply_options operands::options() const {
  multiply_options options = given_.product;
  if (given_.add) options.add = named(*given_.add);
  if (given_.mask) options.mask = named(*given_.mask);
  for (std::size_t at = 0; at < vectors_.size(); ++at)
    options.*vector_options[at].option = vectors_[at].view();
  return options;
}

type_id operands::result_type() const {
  return product_value_type(given_.product.semiring, factor(0).value_type);
}

}  // namespace rowmill::cli
