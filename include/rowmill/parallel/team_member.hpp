// What a team kernel's body is given: its place in the league, barriers, and scratch memory.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/view.hpp>
#include <rowmill/parallel/detail/cpu_team.hpp>
#include <rowmill/parallel/team_policy.hpp>

#ifdef __CUDACC__
#include <rowmill/parallel/detail/gpu_team.cuh>
#endif

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace rowmill {
namespace detail {

inline constexpr std::size_t scratch_alignment = 16;

ROWMILL_FUNCTION constexpr std::size_t aligned_scratch(std::size_t bytes) {
  return (bytes + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
}

struct team_access {
  /// Calls `work(group)`. Each pass of nvcc sees only the group that it can compile.
  template <team_level Level, class Executor, class Work>
  ROWMILL_FUNCTION static void with_group([[maybe_unused]] const team_member<Executor>& team,
                                          [[maybe_unused]] const Work& work) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Executor, cuda_executor>) work(gpu_group<Level>{});
#else
    if constexpr (std::is_same_v<Executor, cpu_executor>) work(cpu_group{team.seat_, Level});
#endif
  }

  template <class Executor>
  ROWMILL_FUNCTION static void* take_scratch(const team_member<Executor>& team, std::size_t bytes) {
    team_seat& seat = team.seat_;
    if (bytes > seat.scratch_left) {
#ifdef __CUDA_ARCH__
      if constexpr (ROWMILL_CHECK_BOUNDS) printf("rowmill: a team takes more scratch than its policy set\n");
      __trap();
#else
      fail(error_kind::invalid_argument, "a scratch view needs ", bytes, " bytes, but only ",
           seat.scratch_left, " of the policy's scratch size are left");
#endif
    }
    const std::size_t taken = aligned_scratch(bytes);
    seat.scratch += taken;
    seat.scratch_left -= taken < seat.scratch_left ? taken : seat.scratch_left;
    return seat.scratch - taken;
  }
};

}  // namespace detail

/// One thread of a team. Outside a vector range, all of its lanes run the same code.
template <executor Executor>
class team_member {
 public:
  using memory_space = typename Executor::memory_space;

  ROWMILL_FUNCTION explicit team_member(const detail::team_seat& seat) : seat_{seat} {}

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t league_rank() const { return seat_.league_rank; }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t league_size() const { return seat_.league_size; }
  [[nodiscard]] ROWMILL_FUNCTION int team_rank() const { return seat_.team_rank; }
  [[nodiscard]] ROWMILL_FUNCTION int team_size() const { return seat_.team_size; }
  [[nodiscard]] ROWMILL_FUNCTION int vector_length() const { return seat_.vector_length; }

  /// Waits for the whole team, and makes its writes visible to all of it.
  ROWMILL_FUNCTION void team_barrier() const {
    detail::team_access::with_group<detail::team_level::threads>(*this, [](auto group) { group.barrier(); });
  }

 private:
  friend struct detail::team_access;
  mutable detail::team_seat seat_;
};

/// What `scratch_view<T>(team, shape...)` takes.
template <class T, std::integral... Extents>
std::size_t scratch_bytes(Extents... shape) {
  constexpr std::int64_t bytes = sizeof(T);
  return detail::aligned_scratch(static_cast<std::size_t>(
      detail::count_elements(std::array{bytes, static_cast<std::int64_t>(shape)...})));
}

/// The next free part of the team's scratch, uninitialised, as a view with 0 to 3 extents. Every member takes
/// the same views in the same order. Taking more than the policy set is an error.
template <class T, class Layout = row_major, class Executor, std::integral... Extents>
ROWMILL_FUNCTION auto scratch_view(const team_member<Executor>& team, Extents... shape) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= detail::scratch_alignment);
  void* data = detail::team_access::take_scratch(team, (sizeof(T) * ... * static_cast<std::size_t>(shape)));
  return view<T, sizeof...(Extents), typename Executor::memory_space, Layout>{static_cast<T*>(data),
                                                                              shape...};
}

}  // namespace rowmill
