#include "spgemm/formula.hpp"

#include <rowmill/core/detail/fail.hpp>

#include "sparse/number.hpp"
#include "sparse/operand.hpp"

namespace rowmill::spgemm {

factor factor_of(const any_scalar& scalar, type_id type, const char* name) {
  const sparse::number given = scalar.is_integer()
                                   ? sparse::number{true, scalar.integer()}
                                   : sparse::number{false, 0, scalar.value().real(), scalar.value().imag()};
  factor result;
  if (!given.store(result.storage.data(), type, 0)) {
    detail::fail(error_kind::invalid_argument, name, " is ", sparse::describe(given), ", which ",
                 name_of(type), " cannot hold: convert the matrices to a type that can");
  }
  const auto rounded = sparse::number::load(result.storage.data(), type, 0);
  result.is_one = (rounded.integer == 1 || rounded.real == 1) && rounded.imag == 0;
  result.is_zero = rounded.is_zero();
  return result;
}

}  // namespace rowmill::spgemm
