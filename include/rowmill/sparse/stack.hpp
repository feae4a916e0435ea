// Matrices made of other matrices' rows. The entries keep their order and their repeats.
#pragma once

#include <rowmill/sparse/csr.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

namespace rowmill {

/// The rows from `first` up to `last`.
[[nodiscard]] any_csr slice_rows(const any_executor& exec, const any_csr_view& matrix, std::int64_t first,
                                 std::int64_t last);

/// The listed rows, in any order and as often as they are listed. The list is on the host.
[[nodiscard]] any_csr take_rows(const any_executor& exec, const any_csr_view& matrix,
                                std::span<const std::int64_t> rows);

/// One or more matrices of one value type, each below the last. The result's columns are int64 if any part's
/// are, or if their number needs it.
[[nodiscard]] any_csr vstack(const any_executor& exec, std::span<const any_csr_view> parts);

/// The same, each to the right of the last.
[[nodiscard]] any_csr hstack(const any_executor& exec, std::span<const any_csr_view> parts);

template <executor Executor, pattern_on<Executor> Matrix>
[[nodiscard]] auto slice_rows(const Executor& exec, const Matrix& matrix, std::int64_t first,
                              std::int64_t last) {
  return owner_like<Matrix>{slice_rows(any_executor{exec}, matrix.erased(), first, last)};
}

template <executor Executor, pattern_on<Executor> Matrix>
[[nodiscard]] auto take_rows(const Executor& exec, const Matrix& matrix, std::span<const std::int64_t> rows) {
  return owner_like<Matrix>{take_rows(any_executor{exec}, matrix.erased(), rows)};
}

template <executor Executor, pattern_on<Executor> First, pattern_on<Executor>... Rest>
  requires(std::same_as<owner_like<First>, owner_like<Rest>> && ...)
[[nodiscard]] auto vstack(const Executor& exec, const First& first, const Rest&... rest) {
  return owner_like<First>{vstack(any_executor{exec}, std::array{first.erased(), rest.erased()...})};
}

template <executor Executor, pattern_on<Executor> First, pattern_on<Executor>... Rest>
  requires(std::same_as<owner_like<First>, owner_like<Rest>> && ...)
[[nodiscard]] auto hstack(const Executor& exec, const First& first, const Rest&... rest) {
  return owner_like<First>{hstack(any_executor{exec}, std::array{first.erased(), rest.erased()...})};
}

}  // namespace rowmill
