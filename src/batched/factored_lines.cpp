#include "batched/factored_lines.hpp"

#include <rowmill/core/array.hpp>

#include <utility>
#include <vector>

#include "batched/pivoted_line.hpp"
#include "core/dispatch.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::batched {

factored_lines::factored_lines(any_executor exec, const line_layout& layout, type_id type)
    : exec_{std::move(exec)}, layout_{layout}, type_{type} {
  const std::int64_t values = detail::count_elements(std::array<std::int64_t, 5>{
      factor_parts, layout.steps, layout.width, layout.block_size, layout.block_size});
  factors_ = {exec_, values + cache_line_slack, size_of(type)};
}

std::int64_t factored_lines::factor(const line_blocks& blocks) {
  pivoted_ = {};
  if (layout_.steps == 0) return none_failed;
  const buffer notes{exec_, std::int64_t{sizeof(int)} + (layout_.packs() * layout_.width), 1};
  zero_bytes(exec_, notes.data(), notes.bytes());
  const line_doubts doubts{static_cast<int*>(notes.data()), static_cast<bool*>(notes.data()) + sizeof(int)};
  dispatch_executor(exec_,
                    [&](auto& on) { factor_lines(on, layout_, blocks, aligned_in(factors_), doubts); });
  int any_doubt = 0;
  copy_bytes(exec_, &any_doubt, memory_kind::host, doubts.any, exec_.memory(), sizeof any_doubt);
  if (any_doubt == 0) return none_failed;

  pivoted_ = make_room(doubts.of_line);
  const first_failure singular{exec_};
  sparse::with_kernels<pivoted_kernels>(exec_, [&](auto kernels, auto& on) {
    kernels.factor(on, layout_, blocks, pivoted_.lines, singular.data());
  });
  return singular.fetch();
}

factored_lines::second_factors factored_lines::make_room(const bool* is_doubted) const {
  const buffer counted{exec_, layout_.lines, sizeof(std::int64_t)};
  sparse::with_kernels<pivoted_kernels>(exec_, [&](auto kernels, auto& on) {
    kernels.count_steps(on, layout_, is_doubted, static_cast<std::int64_t*>(counted.data()));
  });
  std::vector<std::int64_t> steps_of_line(static_cast<std::size_t>(layout_.lines));
  copy_bytes(exec_, steps_of_line.data(), memory_kind::host, counted.data(), exec_.memory(), counted.bytes());

  std::vector<pivoted_place> places;
  std::int64_t all_steps = 0;
  for (std::int64_t line = 0; const std::int64_t steps : steps_of_line) {
    if (steps > 0) places.push_back({line, all_steps, steps});
    all_steps += steps;
    ++line;
  }
  const std::int64_t rows = all_steps * layout_.block_size;
  second_factors room{{exec_, std::ssize(places), sizeof(pivoted_place)},
                      {exec_, rows * pivoted_values_per_row(layout_.block_size), size_of(type_)},
                      {exec_, rows * pivoted_integers_per_row, sizeof(int)},
                      {}};
  copy_bytes(exec_, room.places.data(), exec_.memory(), places.data(), memory_kind::host,
             room.places.bytes());
  room.lines = {static_cast<const pivoted_place*>(room.places.data()), std::ssize(places), all_steps,
                room.values.data(), static_cast<int*>(room.integers.data())};
  return room;
}

void factored_lines::substitute(const line_update& update) const {
  if (is_empty(update.y)) return;
  // Its packs take in the doubted lines too, whose results are then replaced.
  const auto update_all = [&] {
    if (pivoted_.lines.count == layout_.lines) return;
    dispatch_executor(exec_, [&](auto& on) { substitute_lines(on, layout_, aligned_in(factors_), update); });
  };
  if (pivoted_.lines.count == 0) return update_all();
  sparse::with_kernels<pivoted_kernels>(exec_, [&](auto kernels, auto& on) {
    kernels.substitute(on, layout_, pivoted_.lines, update, update_all);
  });
}

void fail_singular(const detail::phrase& row) {
  detail::fail(error_kind::invalid_argument, "the tridiagonal system at ", row,
               " is singular, or not finite");
}

}  // namespace rowmill::batched
