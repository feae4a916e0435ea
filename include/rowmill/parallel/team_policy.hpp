// A league of teams. A team is a CUDA block or a group of CPU threads; each thread has vector lanes.
#pragma once

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/parallel/policy.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace rowmill {

/// Leaves a team size or a vector length to the executor.
inline constexpr std::nullopt_t automatic = std::nullopt;

template <executor Executor>
class team_member;

/// A size that the executor cannot serve is an error at the launch, which names the limit.
template <executor Executor>
class team_policy : public detail::policy_base<team_policy<Executor>, Executor> {
 public:
  using member_type = team_member<Executor>;
  static constexpr int vector_length_max = 32;

  team_policy(Executor exec, std::int64_t league_size, std::optional<std::int64_t> team_size = automatic,
              std::optional<std::int64_t> vector_length = 1)
      : detail::policy_base<team_policy, Executor>{std::move(exec)},
        league_size_{league_size},
        team_size_{team_size},
        vector_length_{vector_length} {
    if (league_size < 0) {
      detail::fail(error_kind::invalid_argument, "a league cannot have ", league_size, " teams");
    }
    if (team_size.value_or(1) < 1) {
      detail::fail(error_kind::invalid_argument, "a team cannot have ", *team_size, " threads");
    }
    const std::int64_t lanes = vector_length.value_or(1);
    if (lanes < 1 || lanes > vector_length_max || !std::has_single_bit(static_cast<unsigned>(lanes))) {
      detail::fail(error_kind::invalid_argument, "a vector length is a power of two up to ",
                   vector_length_max, ", not ", lanes);
    }
  }

  /// The scratch of each team: the sum of `scratch_bytes` for the views that it takes.
  team_policy& set_scratch_size(std::size_t bytes) {
    scratch_size_ = bytes;
    return *this;
  }

  [[nodiscard]] std::int64_t league_size() const { return league_size_; }
  /// As asked for; empty if automatic.
  [[nodiscard]] std::optional<std::int64_t> team_size() const { return team_size_; }
  [[nodiscard]] std::optional<std::int64_t> vector_length() const { return vector_length_; }
  [[nodiscard]] std::size_t scratch_size() const { return scratch_size_; }

 private:
  std::int64_t league_size_;
  std::optional<std::int64_t> team_size_;
  std::optional<std::int64_t> vector_length_;
  std::size_t scratch_size_ = 0;
};

namespace detail {

class cpu_meeting;

/// One thread's place in a launch.
struct team_seat {
  std::int64_t league_rank = 0;
  std::int64_t league_size = 0;
  int team_rank = 0;
  int team_size = 1;
  int vector_length = 1;
  std::byte* scratch = nullptr;  ///< The first free byte.
  std::size_t scratch_left = 0;
  cpu_meeting* meeting = nullptr;
};

/// Who shares a nested range: a team's threads, one thread's lanes, or all lanes of a team.
enum class team_level { threads, lanes, both };

template <class... Cause>
[[noreturn]] void refuse_launch(std::string_view label, const Cause&... cause) {
  fail(error_kind::invalid_argument, "cannot launch ", label.empty() ? "a kernel" : join('"', label, '"'),
       ": ", cause...);
}

}  // namespace detail
}  // namespace rowmill
