// Neighbours of a call's A among the columns of its B. With `among_themselves`, A is left out.
#include <rowmill/sparse/neighbours.hpp>

#include "matrices.hpp"
#include "products.hpp"

namespace rowmill::python {
namespace {

neighbour_options neighbour_options_of(const product_call& call, int metric, running_call& running) {
  const multiply_options options = running.options_of(call);
  return {static_cast<metric_kind>(metric),
          options.transpose_a,
          !options.transpose_b,
          options.allow,
          options.repeats,
          options.progress};
}

optional_csr_view queries_of(const product_call& call, bool among_themselves) {
  return among_themselves ? optional_csr_view{} : optional_csr_view{call.a};
}

}  // namespace

nb::tuple find_nearest(const product_call& call, const any_executor& destination, int metric,
                       bool among_themselves, std::int64_t k) {
  return give_ranking(call, destination, [&](running_call& running) {
    return call.computed([&](const auto& exec) {
      return nearest(exec, queries_of(call, among_themselves), call.b, k,
                     neighbour_options_of(call, metric, running));
    });
  });
}

held_csr find_within(const product_call& call, int metric, bool among_themselves, double radius) {
  running_call running;
  return call.computed([&](const auto& exec) {
    return within(exec, queries_of(call, among_themselves), call.b, radius,
                  neighbour_options_of(call, metric, running));
  });
}

}  // namespace rowmill::python
