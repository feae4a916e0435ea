// Policies say which indices a kernel runs over, and on which executor.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/executor.hpp>
#include <rowmill/parallel/detail/index_box.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace rowmill {

/// How a CPU shares indices among its threads. It never changes a result. A GPU always balances by itself.
enum class schedule {
  even,     ///< One equal run for each thread.
  dynamic,  ///< Small chunks, taken as threads fall idle.
};

namespace detail {

template <class Policy, executor Executor>
class policy_base {
 public:
  using executor_type = Executor;

  Policy& set_schedule(schedule kind) {
    schedule_ = kind;
    return static_cast<Policy&>(*this);
  }

  /// The indices that `parallel_for` takes at a time under a dynamic schedule; 0 lets it choose.
  Policy& set_chunk_size(std::int64_t indices) {
    if (indices < 0) fail(error_kind::invalid_argument, "a chunk cannot have ", indices, " indices");
    chunk_size_ = indices;
    return static_cast<Policy&>(*this);
  }

  [[nodiscard]] const Executor& exec() const { return exec_; }
  [[nodiscard]] schedule schedule_kind() const { return schedule_; }
  [[nodiscard]] std::int64_t chunk_size() const { return chunk_size_; }

 private:
  friend Policy;
  explicit policy_base(Executor exec) : exec_{std::move(exec)} {}

  Executor exec_;
  schedule schedule_ = schedule::even;
  std::int64_t chunk_size_ = 0;
};

template <int Rank>
index_box<Rank> box_between(const std::int64_t* begin, const std::int64_t* end) {
  index_box<Rank> box;
  for (int dimension = 0; dimension < Rank; ++dimension) {
    const std::int64_t first = begin[dimension];
    const std::int64_t last = end[dimension];
    if (last < first || (first < 0 && last > INT64_MAX + first)) {
      fail(error_kind::invalid_argument, "a range cannot run from ", first, " to ", last);
    }
    box.begin[dimension] = first;
    box.shape[dimension] = last - first;
  }
  box.size = count_elements(box.shape);
  return box;
}

}  // namespace detail

/// The indices in [begin, end).
template <executor Executor>
class range_policy : public detail::policy_base<range_policy<Executor>, Executor> {
 public:
  range_policy(Executor exec, std::int64_t begin, std::int64_t end)
      : detail::policy_base<range_policy, Executor>{std::move(exec)},
        indices_{detail::box_between<1>(&begin, &end)} {}
  range_policy(Executor exec, std::int64_t end) : range_policy{std::move(exec), 0, end} {}

  [[nodiscard]] const detail::index_box<1>& indices() const { return indices_; }

 private:
  detail::index_box<1> indices_;
};

/// Two to four indices: `md_range_policy{exec, {0, 0}, {rows, cols}}`. The last runs fastest.
template <executor Executor, int Rank>
class md_range_policy : public detail::policy_base<md_range_policy<Executor, Rank>, Executor> {
  static_assert(2 <= Rank && Rank <= max_rank, "a multi-dimensional range has 2 to 4 indices");

 public:
  // NOLINTNEXTLINE(*-avoid-c-arrays): only a built-in array lets braces give the rank.
  md_range_policy(Executor exec, const std::int64_t (&begin)[Rank], const std::int64_t (&end)[Rank])
      : detail::policy_base<md_range_policy, Executor>{std::move(exec)},
        indices_{detail::box_between<Rank>(begin, end)} {}

  [[nodiscard]] const detail::index_box<Rank>& indices() const { return indices_; }

 private:
  detail::index_box<Rank> indices_;
};

namespace detail {

template <class T>
concept index_policy = requires(const T& policy) { policy.indices(); };

template <class T>
concept launch_policy = executor<typename T::executor_type>;

}  // namespace detail
}  // namespace rowmill
