#include "mpi/product_operands.hpp"

#include <rowmill/sparse/sort.hpp>

#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/budget.hpp"
#include "spgemm/operand/prepare.hpp"

namespace rowmill::mpi {
namespace {

void require_same_options(team& ranks, const multiply_options& options, const row_partition* split) {
  std::vector<setting> settings{{"partition", split != nullptr ? fingerprint(split->starts()) : 0}};
  for_each_option(
      [&]<class Member>(const option_info& info, const Member& member) {
        constexpr option_type type = option_type_of<Member>;
        const std::string name{info.name};
        if constexpr (type == option_type::matrix || type == option_type::vector) {
          settings.push_back(
              {detail::join("choice of whether there is ", info.noun.empty() ? info.name : info.noun),
               member ? 1 : 0});
        } else if constexpr (type == option_type::scalar) {
          const std::optional<any_scalar> number = member;
          settings.push_back({name, number ? fingerprint(*number) : 0});
        } else if constexpr (type == option_type::count) {
          settings.push_back({name, member.value_or(INT64_MIN)});
        } else if constexpr (type != option_type::callback) {
          settings.push_back({name, static_cast<std::int64_t>(member)});
        }
      },
      options);
  ranks.require_same(settings);
}

}  // namespace

product_request::product_request(team& ranks, const any_executor& exec, matrix_part left, matrix_part right,
                                 const multiply_options& given, const row_partition* split)
    : a{std::move(left)}, b{std::move(right)}, options{given}, partition{a.partition} {
  require_same_options(ranks, given, split);
  if (ranks.size() > 1) {
    spgemm::require_rows_suffice({.threshold = given.threshold,
                                  .top_k = given.top_k,
                                  .relative_to = given.relative_to,
                                  .per = given.per},
                                 "a product on several ranks", "a rank has only some rows");
  }
  if (given.add) add = join_rows(ranks, exec, *given.add, "D");
  if (given.mask) mask = join_rows(ranks, exec, spgemm::without_values(*given.mask), "the mask");
  if (given.transpose_a) partition = row_partition::even(a.local.cols, ranks.size());
  if (split != nullptr) {
    require_partition(ranks, *split, partition.rows());
    partition = *split;
  }

  const std::int64_t inner = given.transpose_a ? a.partition.rows() : a.local.cols;
  c.rows = partition.rows_of(ranks.rank());
  c.cols = given.transpose_b ? b.partition.rows() : b.local.cols;
  c.column_type =
      sparse::column_type_for(std::max(c.cols, inner), promote(a.local.column_type, b.local.column_type));
  c.value_type = product_value_type(given.semiring, a.local.value_type);
  c.memory = exec.memory();
}

multiply_options product_request::whole_options() const {
  multiply_options whole = options;
  if (add) whole.add = add->shape();
  if (mask) whole.mask = mask->shape();
  return whole;
}

void product_request::validate(const any_executor& exec, bool forming) {
  spgemm::factors shapes{a.shape(), b.shape()};
  spgemm::validate(exec, shapes, whole_options(), forming ? spgemm::goal::result : spgemm::goal::size);
  if (!forming || !reads_values(options.semiring)) {
    a.local = spgemm::without_values(a.local);
    b.local = spgemm::without_values(b.local);
  }
  if (add && (!forming || options.beta.value() == 0.0)) add->local = spgemm::without_values(add->local);
}

void product_request::require_unambiguous(const team& ranks, const any_executor& exec) const {
  for (const auto& [name, part] : {std::pair{"A", &a}, {"B", &b}}) {
    summed_repeat found = part->local.summed;
    if (!found && part->local.known != structure::sorted && spgemm::needs_unique_entries(options))
      found = sort_rows(exec, part->local).view().summed;
    if (found) found.row += part->partition.first_row(ranks.rank());
    if (part->local.value_type != type_id::none) spgemm::require_unambiguous(options, name, found);
  }
}

product_size product_request::summed(team& ranks, const product_size& own) const {
  std::array counts{own.nnz, own.products};
  ranks.sum(counts);
  any_csr_view whole = c;
  whole.rows = partition.rows();
  whole.nnz = counts[0];
  return {whole.rows, whole.cols, whole.nnz, counts[1], bytes_of(whole), own.upper_bound};
}

triple_request::triple_request(team& ranks, const any_executor& exec, const any_distributed_view* given_r,
                               const any_distributed_view& given_a, const any_distributed_view& given_p,
                               const multiply_options& given, const row_partition* chosen)
    : r{given_r != nullptr ? std::optional{part_of(ranks, exec, *given_r, "R")} : std::nullopt},
      a{part_of(ranks, exec, given_a, "A")},
      p{part_of(ranks, exec, given_p, "P")},
      options{given},
      split{chosen},
      // A stands in for A·P, which has its rows.
      whole_options{product_request{ranks, exec, r.value_or(p), a, given}.whole_options()} {
  ranks.require_same({{"choice of whether there is a partition", split != nullptr ? 1 : 0}});
  if (split != nullptr) require_partition(ranks, *split, r ? r->partition.rows() : p.local.cols);
}

spgemm::factors triple_request::shapes() const {
  return {a.shape(), p.shape(), true, r ? std::optional<spgemm::matrix>{r->shape()} : std::nullopt};
}

spgemm::factors triple_request::own_factors() const {
  return {a.local, p.local, true, r ? std::optional<spgemm::matrix>{r->local} : std::nullopt};
}

multiply_options triple_request::inner_options() const {
  multiply_options inner = spgemm::inner_options(options);
  inner.memory_limit = options.memory_limit;
  return inner;
}

product_request triple_request::outer(team& ranks, const any_executor& exec, const any_csr_view& product,
                                      std::int64_t nnz) const {
  multiply_options second = options;
  second.transpose_a = !r;
  return {ranks, exec, r.value_or(p), {a.partition, product, nnz}, second, split};
}

multiply_options for_rows(multiply_options options, index_range rows) {
  if (optional_vector_view& scale = options.row_scale)
    scale = {advanced(scale.data, rows.first, scale.type), rows.size(), scale.type, scale.memory};
  return options;
}

product_operands::product_operands(team& ranks, const any_executor& exec, const product_request& prob,
                                   repeats wanted)
    : a_{prob.a.local},
      b_{prob.b.partition, prob.b.local},
      options_{for_rows(prob.options, own_range(ranks, prob.partition))} {
  const spgemm::budget counted{exec};
  if (wanted == repeats::add) prob.require_unambiguous(ranks, counted);
  const auto must_sort = [&](const any_csr_view& rows) {
    return wanted == repeats::add && rows.known != structure::sorted;
  };
  const auto keep = [&](any_csr rows) {
    return copies_
        .emplace_back(must_sort(rows) ? sort_rows(counted, rows, options_.repeats) : std::move(rows))
        .view();
  };
  const auto in_order = [&](const any_csr_view& rows) {
    return must_sort(rows) ? keep(sort_rows(counted, rows, options_.repeats)) : rows;
  };
  const auto beside_result = [&](const matrix_part& matrix) {
    return matrix.partition == prob.partition
               ? in_order(matrix.local)
               : keep(move_rows(ranks, counted, matrix.local, matrix.partition, prob.partition));
  };

  a_ = options_.transpose_a
           ? keep(transpose_rows(ranks, counted, prob.a, prob.partition, empty_rows::keep).rows)
           : beside_result(prob.a);
  if (options_.transpose_b && !prob.is_scored()) {
    options_.transpose_b = false;
    // Where A is square, its rows are likely to name the rows of op(B) that have their own numbers.
    const std::int64_t rows = prob.b.local.cols;
    b_.partition = rows == prob.partition.rows() ? prob.partition : row_partition::even(rows, ranks.size());
    owned_rows transposed = transpose_rows(ranks, counted, prob.b, b_.partition, empty_rows::may_drop);
    b_.local = keep(std::move(transposed.rows));
    b_labels_ = std::move(transposed.labels);
    if (transposed.has_labels) b_.labels = b_labels_.list();
  } else {
    b_.local = in_order(b_.local);
  }
  if (prob.add) options_.add = beside_result(*prob.add);
  if (prob.mask) options_.mask = beside_result(*prob.mask);
  options_.transpose_a = false;
  held_bytes_ = counted.bytes_in_use();
  peak_bytes_ = counted.peak_bytes();
}

}  // namespace rowmill::mpi
