// Dense results of the products.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/narrow.hpp>

#include <array>
#include <utility>

#include "arrays.hpp"
#include "products.hpp"

namespace rowmill::python {
namespace {

struct dense_result {
  buffer storage;
  any_mutable_dense_view view;

  any_mutable_dense_view allocate(const any_executor& exec, std::int64_t rows, std::int64_t cols,
                                  type_id type) {
    const array_request elements{detail::count_elements(extents<2>{rows, cols}), size_of(type)};
    storage = std::move(allocate_together(exec, "the dense result", {elements})[0]);
    return view = {rows, cols, storage.data(), cols, 1, type, exec.memory()};
  }
};

dense_result form(const product_call& call, const any_executor& destination, optional_name narrowed_to) {
  running_call running;
  const multiply_options options = running.options_of(call);
  dense_result c;
  const auto provide = std::bind_front(&dense_result::allocate, &c, call.exec);
  if (narrowed_to) {
    detail::multiply_dense_narrowed(call.exec, call.factors(), type_named(*narrowed_to), provide, options);
  } else if (call.triple) {
    detail::triple_product_dense_into(call.exec, call.r, call.a, call.b, provide, options);
  } else {
    static_cast<void>(call.computed([&](const auto& exec) {
      return detail::multiply_dense_into(exec, call.a, call.b, provide, options);
    }));
  }
  c.storage = moved_to(std::move(c.storage), call.exec, destination, "the dense result");
  return c;
}

}  // namespace

nb::tuple form_dense(const product_call& call, const any_executor& destination, optional_name narrowed_to) {
  dense_result c = form(call, destination, narrowed_to);
  const std::array elements{static_cast<std::size_t>(c.view.rows * c.view.cols)};
  return nb::make_tuple(give_array(destination, std::move(c.storage), c.view.value_type, elements),
                        c.view.rows, c.view.cols);
}

}  // namespace rowmill::python
