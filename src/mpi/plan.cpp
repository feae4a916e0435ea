// A distributed plan is a local plan on fetched patterns, and a way for values to follow them. To find that
// way, the operands travel once with the global numbers of their entries in place of values.
#include <rowmill/mpi/plan.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include "mpi/halo.hpp"
#include "mpi/product.hpp"
#include "spgemm/calls/plan.hpp"
#include "spgemm/calls/triple.hpp"

namespace rowmill::mpi {
namespace {

any_distributed_csr result_of(const communicator& comm, const any_executor& exec, const spgemm::plan& local) {
  return {comm, exec,
          team_of(comm).form_together([&] { return any_csr{local.make_result(), structure::sorted}; })};
}

}  // namespace

/// Brings an operand's values from where the caller has them to where the local plan needs them.
class value_route {
 public:
  value_route(const char* name, type_id type) : name_{name}, type_{type} {}

  /// Gives the matrix its entries' numbers for values, if those will have to move.
  void tag(team& ranks, const any_executor& exec, matrix_part& matrix, bool will_move) {
    matrix.local = spgemm::without_values(matrix.local);
    if (!will_move) return;
    given_ = matrix.local.nnz;
    owners_.emplace(ranks.starts_of(given_));
    tags_ = counting_from(exec, owners_->first_row(ranks.rank()), given_);
    matrix.local.values = tags_.data();
    matrix.local.value_type = type_id::int64;
  }

  /// Learns the way from the tags that have arrived. Only a transpose changes their order.
  void follow(team& ranks, const any_executor& exec, const any_csr_view& arrived, bool transposed) {
    if (!owners_) return;
    numbering places{exec, {{arrived.values}, arrived.nnz}, own_range(ranks, *owners_), type_id::int64};
    halo_.emplace(ranks, exec, std::move(places.labels), *owners_).prepare(type_, 1);
    if (!transposed) return;
    order_ = number_array{std::move(places.ranks)};
    ordered_ = buffer{exec, arrived.nnz, size_of(type_)};
  }

  void drop_tags() { tags_ = {}; }

  any_values bring(const any_executor& exec, any_values given) {
    if (!halo_) return given;
    spgemm::require_values(name_, exec, given, given_, type_);
    const any_dense_view arrived = halo_->gather({given_, 1, given.data, 1, 1, type_, exec.memory()});
    if (order_.size() == 0) return {arrived.values, arrived.rows, type_, exec.memory()};
    with_kernels(exec, [&](auto run) { run.copy_blocks(arrived, order_.rows(), 1, ordered_.data()); });
    return {ordered_.data(), order_.size(), type_, exec.memory()};
  }

 private:
  const char* name_;
  type_id type_;
  std::int64_t given_ = 0;
  std::optional<row_partition> owners_;  // Of entries.
  number_array tags_;
  std::optional<halo> halo_;
  number_array order_;
  buffer ordered_;
};

/// A plan's part of a memory limit.
struct limit_share {
  std::size_t reserved_bytes = 0;  ///< Others hold these.
  bool takes_least = false;        ///< It leaves all that it can to a later plan.
};

class distributed_plan {
 public:
  distributed_plan(communicator comm, const any_executor& exec, product_request prob, type_id value_type,
                   limit_share share = {})
      : comm_{std::move(comm)},
        exec_{exec},
        counted_{exec},
        a_{"A", value_type},
        b_{"B", value_type},
        d_{"D", value_type} {
    ranks().require_same({{"type of values", static_cast<std::int64_t>(value_type)}});
    spgemm::pose_plan(exec, {prob.a.shape(), prob.b.shape()}, value_type, prob.whole_options());
    prob.c.value_type = value_type;
    if (ranks().size() == 1) {
      local_.emplace(spgemm::pose_plan(exec, {prob.a.local, prob.b.local}, value_type, prob.options));
    } else {
      plan_fetched_rows(prob, share);
    }
    size_ = prob.summed(ranks(), local().size());
  }

  [[nodiscard]] team& ranks() const { return team_of(comm_); }
  [[nodiscard]] product_size size() const { return size_; }
  [[nodiscard]] const spgemm::plan& local() const { return local_.value(); }
  [[nodiscard]] std::size_t bytes() const { return counted_.bytes_in_use() + local().bytes(); }

  [[nodiscard]] any_distributed_csr make_result() const { return result_of(comm_, exec_, local()); }

  void run(any_values a, any_values b, any_mutable_values c, run_options<any_values> options) {
    ranks().require_same({{"plan", size_.products ^ size_.nnz},
                          {"alpha", fingerprint(options.alpha)},
                          {"beta", fingerprint(options.beta)}});
    a = a_.bring(exec_, a);
    b = b_.bring(exec_, b);
    if (options.beta.value() != 0.0) options.add = d_.bring(exec_, options.add);
    local().run({.a = a, .b = b}, c, options);
    local().check();
  }

 private:
  void plan_fetched_rows(product_request& prob, limit_share share) {
    const multiply_options& given = prob.options;
    prob.require_unambiguous(ranks(), counted_);
    const bool has_values = reads_values(given.semiring);
    a_.tag(ranks(), counted_, prob.a,
           has_values && (given.transpose_a || prob.a.partition != prob.partition));
    b_.tag(ranks(), counted_, prob.b, has_values);
    if (prob.add) d_.tag(ranks(), counted_, *prob.add, prob.add->partition != prob.partition);

    const product_operands operands{ranks(), counted_, prob, repeats::keep};
    fetched_rows fetched{ranks(), counted_, operands.a(), operands.b(), prob.c.column_type};
    fetched.measure();
    fetched.fetch();
    a_.follow(ranks(), counted_, fetched.a(), given.transpose_a);
    b_.follow(ranks(), counted_, fetched.b(), given.transpose_b);
    if (prob.add) d_.follow(ranks(), counted_, *operands.options().add, false);
    for (value_route* route : {&a_, &b_, &d_}) route->drop_tags();

    spgemm::problem request =
        spgemm::pose_plan(exec_, {fetched.a(), fetched.b()}, prob.c.value_type, operands.options(),
                          {own_range(ranks(), prob.partition).first});
    if (given.memory_limit != 0) {
      const std::size_t held = counted_.bytes_in_use();
      const std::size_t least = spgemm::min_plan_limit(request);
      const std::size_t own_need = share.reserved_bytes + std::max(counted_.peak_bytes(), held + least);
      const std::size_t need = ranks().all_max(static_cast<std::int64_t>(own_need));
      if (need > given.memory_limit) spgemm::fail_limit(given.memory_limit, "plan", need);
      request.options.memory_limit =
          share.takes_least ? least : given.memory_limit - share.reserved_bytes - held;
    }
    local_.emplace(request);
  }

  communicator comm_;
  any_executor exec_;
  spgemm::budget counted_;
  value_route a_;
  value_route b_;
  value_route d_;
  std::optional<spgemm::plan> local_;
  product_size size_;
};

/// A plan for A·P, and one for the rest. A rank that is alone makes the local plan.
class distributed_triple_plan {
 public:
  distributed_triple_plan(communicator comm, const any_executor& exec, const triple_request& prob,
                          type_id value_type)
      : comm_{std::move(comm)},
        exec_{exec},
        type_{value_type},
        a_nnz_{prob.a.local.nnz},
        p_nnz_{prob.p.local.nnz} {
    if (prob.r) r_nnz_ = prob.r->local.nnz;
    if (ranks().size() == 1) {
      size_ = alone_.emplace(spgemm::pose_plan(exec, prob.own_factors(), value_type, prob.options)).size();
      return;
    }
    spgemm::pose_plan(exec, prob.shapes(), value_type, prob.whole_options);
    const std::size_t product_bytes =
        prob.options.memory_limit != 0 ? count_inner_bytes(ranks(), exec, typed(prob)) : 0;
    spgemm::progress_reporter progress{exec, prob.options.progress};
    multiply_options first = prob.inner_options();
    first.progress = progress.part(0, spgemm::inner_share);
    // The first plan has the pattern of A·P, and the second is made from a copy of that.
    const distributed_plan& inner =
        inner_.emplace(comm_, exec, product_request{ranks(), exec, prob.a, prob.p, first}, value_type,
                       limit_share{2 * product_bytes, true});
    any_csr_arrays product = inner.local().make_result();
    product_request second = prob.outer(ranks(), exec, product.view(structure::sorted), inner.size().nnz);
    second.options.progress = progress.part(spgemm::inner_share, 1);
    size_ =
        outer_.emplace(comm_, exec, std::move(second), value_type, limit_share{inner.bytes() + product_bytes})
            .size();
    size_.products += inner.size().products;
    product_values_ = std::move(product.values);
  }

  [[nodiscard]] team& ranks() const { return team_of(comm_); }
  [[nodiscard]] product_size size() const { return size_; }

  [[nodiscard]] std::size_t bytes() const {
    return alone_ ? alone_->bytes()
                  : inner_.value().bytes() + product_values_.bytes() + outer_.value().bytes();
  }

  [[nodiscard]] any_distributed_csr make_result() const {
    return result_of(comm_, exec_, alone_ ? *alone_ : outer_.value().local());
  }

  void run(const spgemm::plan_values& values, any_mutable_values c, const run_options<any_values>& options) {
    if (alone_) {
      alone_->run(values, c, options);
      return alone_->check();
    }
    if (values.r.has_value() != r_nnz_.has_value()) {
      const char* word = r_nnz_ ? "with" : "without";
      detail::fail(error_kind::invalid_argument, "this plan was made ", word, " R, and must be run ", word,
                   " it");
    }
    if (values.r && r_nnz_) spgemm::require_values("R", exec_, *values.r, *r_nnz_, type_);
    spgemm::require_values("A", exec_, values.a, a_nnz_, type_);
    spgemm::require_values("P", exec_, values.b, p_nnz_, type_);
    const any_mutable_values product{product_values_.data(), inner_.value().local().size().nnz, type_,
                                     exec_.memory()};
    inner_.value().run(values.a, values.b, product, {});
    outer_.value().run(values.r.value_or(values.b), product, c, options);
  }

 private:
  /// The operands may be graphs, or have values of another type.
  [[nodiscard]] triple_request typed(triple_request prob) const {
    prob.a.local.value_type = prob.p.local.value_type = type_;
    return prob;
  }

  communicator comm_;
  any_executor exec_;
  type_id type_;
  std::optional<std::int64_t> r_nnz_;
  std::int64_t a_nnz_;
  std::int64_t p_nnz_;
  std::optional<spgemm::plan> alone_;
  std::optional<distributed_plan> inner_;
  buffer product_values_;
  std::optional<distributed_plan> outer_;
  product_size size_;
};

namespace {

std::unique_ptr<distributed_triple_plan> plan_triple(const any_executor& exec, const any_distributed_view* r,
                                                     const any_distributed_view& a,
                                                     const any_distributed_view& p, type_id value_type,
                                                     const multiply_options& options,
                                                     const std::optional<row_partition>& partition) {
  team& ranks = team_of(a.comm());
  return ranks.form_together([&] {
    const triple_request prob{ranks, exec, r, a, p, options, partition ? &*partition : nullptr};
    return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
      return std::make_unique<distributed_triple_plan>(a.comm(), exec, prob, value_type);
    });
  });
}

}  // namespace

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_distributed_view& r,
                                                 const any_distributed_view& a, const any_distributed_view& p,
                                                 type_id value_type, const multiply_options& options,
                                                 const std::optional<row_partition>& partition)
    : plan_{plan_triple(exec, &r, a, p, value_type, options, partition)} {}

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_distributed_view& a,
                                                 const any_distributed_view& p, type_id value_type,
                                                 const multiply_options& options,
                                                 const std::optional<row_partition>& partition)
    : plan_{plan_triple(exec, nullptr, a, p, value_type, options, partition)} {}

any_triple_product_plan::any_triple_product_plan(any_triple_product_plan&&) noexcept = default;
any_triple_product_plan& any_triple_product_plan::operator=(any_triple_product_plan&&) noexcept = default;
any_triple_product_plan::~any_triple_product_plan() = default;

product_size any_triple_product_plan::size() const { return plan_->size(); }
std::size_t any_triple_product_plan::bytes() const { return plan_->bytes(); }
any_distributed_csr any_triple_product_plan::make_result() const { return plan_->make_result(); }

void any_triple_product_plan::run(any_values r, any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan_->ranks().together([&] { plan_->run({r, a, p}, c, options); });
}

void any_triple_product_plan::run(any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan_->ranks().together([&] { plan_->run({.a = a, .b = p}, c, options); });
}

any_multiply_plan::any_multiply_plan(const any_executor& exec, const any_distributed_view& a,
                                     const any_distributed_view& b, type_id value_type,
                                     const multiply_options& options,
                                     const std::optional<row_partition>& partition) {
  team& ranks = team_of(a.comm());
  ranks.together([&] {
    product_request prob{ranks,
                         exec,
                         part_of(ranks, exec, a, "A"),
                         part_of(ranks, exec, b, "B"),
                         options,
                         partition ? &*partition : nullptr};
    dispatch_executor(exec, [&](const auto& /*with its device current*/) {
      plan_ = std::make_unique<distributed_plan>(a.comm(), exec, std::move(prob), value_type);
    });
  });
}

any_multiply_plan::any_multiply_plan(any_multiply_plan&&) noexcept = default;
any_multiply_plan& any_multiply_plan::operator=(any_multiply_plan&&) noexcept = default;
any_multiply_plan::~any_multiply_plan() = default;

product_size any_multiply_plan::size() const { return plan_->size(); }
std::size_t any_multiply_plan::bytes() const { return plan_->bytes(); }
any_distributed_csr any_multiply_plan::make_result() const { return plan_->make_result(); }

void any_multiply_plan::run(any_values a, any_values b, any_mutable_values c,
                            const run_options<any_values>& options) {
  plan_->ranks().together([&] { plan_->run(a, b, c, options); });
}

}  // namespace rowmill::mpi
