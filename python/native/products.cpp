#include "products.hpp"

#include <nanobind/stl/optional.h>

#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/triple.hpp>

#include <array>
#include <chrono>
#include <cstdint>

#include "matrices.hpp"

namespace rowmill::python {
namespace {

using namespace std::chrono_literals;

/// Taking the interpreter's lock can cost milliseconds, so signals are looked for no more often.
constexpr auto signal_interval = 50ms;

any_csr_view borrow_into(product_call& call, nb::handle matrix) {
  call.borrowed.push_back(nb::borrow(matrix));
  return nb::cast<const held_csr&>(matrix).view;
}

/// A vector on the host is copied to a GPU that computes.
optional_vector_view borrow_vector(product_call& call, nb::handle given) {
  const auto array = std::make_shared<const lent_array>(nb::cast<lent_array>(given));
  optional_vector_view view{array->data(), static_cast<std::int64_t>(array->size()), type_of(array->dtype()),
                            memory_of(*array)};
  call.vectors.push_back(array);
  if (view.memory != memory_kind::host || call.exec.cpu() != nullptr) return view;
  const auto copy = std::make_shared<const buffer>(call.exec, view.size, size_of(view.type));
  copy_bytes(call.exec, copy->data(), call.exec.memory(), view.data, view.memory, copy->bytes());
  call.vectors.push_back(copy);
  return {copy->data(), view.size, view.type, call.exec.memory()};
}

void make_call(product_call* place, const any_executor& exec, const nb::list& factors, bool triple,
               const nb::dict& options) {
  product_call call{.exec = exec, .triple = triple};
  const std::size_t first = factors.size() - 2;
  if (first > 0) call.r = borrow_into(call, factors[0]);
  call.a = borrow_into(call, factors[first]);
  call.b = borrow_into(call, factors[first + 1]);
  call.options = options_from(
      options, [&](nb::handle matrix) { return borrow_into(call, matrix); },
      [&](nb::handle vector) { return borrow_vector(call, vector); });
  if (options.size() > 0) call.progress = options.get("progress", nb::handle{});
  new (place) product_call{std::move(call)};
}

held_csr form_result(const product_call& call, optional_name narrowed_to) {
  running_call running;
  const multiply_options options = running.options_of(call);
  if (call.part) {
    return call.computed(
        [&](const auto& exec) { return detail::multiply_part(exec, call.a, call.b, options, *call.part); });
  }
  if (narrowed_to) {
    return call.computed([&](const auto& exec) {
      return any_csr{detail::multiply_narrowed(exec, call.factors(), type_named(*narrowed_to), options),
                     structure::sorted};
    });
  }
  if (!call.triple)
    return call.computed([&](const auto& exec) { return multiply(exec, call.a, call.b, options); });
  if (call.offload) return triple_product(*call.offload, call.r, call.a, call.b, options);
  return call.r ? triple_product(call.exec, *call.r, call.a, call.b, options)
                : triple_product(call.exec, call.a, call.b, options);
}

nb::tuple rank_rows(const product_call& call, const any_executor& destination) {
  return give_ranking(call, destination, [&](running_call& running) {
    const multiply_options options = running.options_of(call);
    const std::int64_t k = options.top_k.value_or(0);
    return call.computed([&](const auto& exec) {
      if (!call.part) return top_k(exec, call.a, call.b, k, options);
      return detail::rank_rows(call.exec, detail::multiply_part(exec, call.a, call.b, options, *call.part), k,
                               options.smallest);
    });
  });
}

nb::tuple estimate_size(const product_call& call) {
  const auto unlocked = [&] {
    running_call running;
    return estimate(call.exec, call.a, call.b, running.options_of(call));
  };
  return fields_of(unlocked());
}

/// A block is only lent: `receive` copies what it needs before it returns.
product_size stream_blocks(const product_call& call, const nb::callable& receive) {
  running_call running;
  const multiply_options options = running.options_of(call);
  const auto hand_over = [&](std::int64_t first_row, const any_csr_view& block) {
    held_csr lent;
    lent.view = block;
    running.gil.holding([&] { receive(first_row, std::move(lent)); });
  };
  if (!call.triple) {
    return call.computed([&](const auto& exec) {
      return call.part ? detail::multiply_part_in_blocks(exec, call.a, call.b, hand_over, options, *call.part)
                       : multiply_in_blocks(exec, call.a, call.b, hand_over, options);
    });
  }
  if (call.offload)
    return triple_product_in_blocks(*call.offload, call.r, call.a, call.b, hand_over, options);
  return call.r ? triple_product_in_blocks(call.exec, *call.r, call.a, call.b, hand_over, options)
                : triple_product_in_blocks(call.exec, call.a, call.b, hand_over, options);
}

/// Returns the result's shape.
nb::tuple form_blocks(const product_call& call, const nb::callable& receive) {
  const product_size size = stream_blocks(call, receive);
  return nb::make_tuple(size.rows, size.cols);
}

/// Whether a product on the CPU is sure to pass from task to task several times a second, as one window.
bool has_short_tasks(const product_call& call) {
  constexpr double most_products_per_thread = 1 << 30;
  if (call.triple || call.options.transpose_b) return false;
  const cpu_executor& cpu = *call.exec.cpu();
  const auto fits = [&](std::int64_t b_row) {
    return static_cast<double>(call.a.nnz) * static_cast<double>(b_row) <=
           most_products_per_thread * thread_count(cpu);
  };
  return fits(call.b.nnz) || fits(max_row_length(cpu, call.b));
}

void offload_to(product_call& call, const any_executor& gpu, std::size_t limit) {
  call.offload = {gpu, *call.exec.cpu(), limit};
}

/// Points are loaded as for a score, which a metric then replaces.
void make_part(product_call& call, std::int64_t diagonal, bool is_panel, std::optional<int> metric) {
  call.part = {diagonal, is_panel};
  if (!metric) return;
  call.part->metric = static_cast<metric_kind>(*metric);
  call.options.score = score_kind::dot;
  call.options.smallest = true;
}

held_csr join_panels(const any_executor& exec, const nb::list& panels, const nb::dict& options, bool all) {
  product_call call{.exec = exec};
  std::vector<any_csr_view> views;
  for (const nb::handle panel : panels) views.push_back(borrow_into(call, panel));
  call.options = options_from(
      options, [&](nb::handle matrix) { return borrow_into(call, matrix); },
      [&](nb::handle vector) { return borrow_vector(call, vector); });
  const released_gil released;
  return detail::join_panels(*exec.cpu(), views, call.options, all);
}

nb::tuple rank_entries(const any_executor& exec, const held_csr& best, std::int64_t k, bool smallest) {
  return give_ranking({.exec = exec}, exec, [&](running_call& /*running*/) {
    return detail::rank_rows(exec, best.view, k, smallest);
  });
}

}  // namespace

multiply_options running_call::options_of(const product_call& call) {
  call_ = &call;
  multiply_options options = call.options;
  // Reports cut a product into windows, whose tasks are short. A GPU would be waited for at each.
  if (!call.progress.is_valid() && (call.exec.cpu() == nullptr || call.offload || has_short_tasks(call)))
    return options;
  options.progress = [this, &call](double done) {
    look_for_signals();
    return !call.progress.is_valid() || gil.holding([&] { return nb::cast<bool>(call.progress(done)); });
  };
  return options;
}

void running_call::look_for_signals() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_look_ < signal_interval) return;
  last_look_ = now;
  gil.holding([this] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error{};
    if (call_ != nullptr && call_->is_stopped) throw std::runtime_error{"the product was stopped"};
  });
}

nb::tuple give_ranking(const product_call& call, const any_executor& destination,
                       detail::function_ref<any_top_k_result(running_call&)> make) {
  const auto unlocked = [&] {
    running_call running;
    any_top_k_result best = make(running);
    for (buffer* array : {&best.indices, &best.scores})
      *array = moved_to(std::move(*array), call.exec, destination, "the result");
    return best;
  };
  any_top_k_result best = unlocked();
  const std::array shape{static_cast<std::size_t>(best.rows), static_cast<std::size_t>(best.k)};
  return nb::make_tuple(give_array(destination, std::move(best.indices), type_id::int64, shape),
                        give_array(destination, std::move(best.scores), best.score_type, shape));
}

nb::tuple fields_of(const product_size& size) {
  return nb::make_tuple(size.rows, size.cols, size.nnz, size.products, size.bytes, size.upper_bound);
}

void bind_products(nb::module_& module) {
  nb::class_<product_call>(module, "Call")
      .def("__init__", make_call)
      .def("form", form_result, nb::arg().none())
      .def("rank", rank_rows)
      .def("nearest", find_nearest)
      .def("within", find_within)
      .def("form_dense", form_dense, nb::arg(), nb::arg().none())
      .def("estimate", estimate_size)
      .def("form_blocks", form_blocks)
      .def("stop", [](product_call& call) { call.is_stopped = true; })
      .def("offload_to", offload_to)
      .def("make_part", make_part, nb::arg(), nb::arg(), nb::arg().none())
      .def("gpu_is_faster", [](const product_call& call, bool is_dense) {
        return detail::gpu_is_faster(*call.exec.cpu(), call.factors(), call.options, is_dense);
      });
  module.def("gpu_is_faster", [](const any_executor& host, double products, double bytes) {
    return detail::gpu_is_faster(*host.cpu(), products, bytes);
  });
  module.def("join_panels", join_panels);
  module.def("rank_entries", rank_entries);
}

}  // namespace rowmill::python
