// The size of a product of matrices on the host, from a small sample. It only steers.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

namespace rowmill::spgemm {

struct forecast {
  double rows = 0;
  double cols = 0;
  double products = 0;
  double sums = 0;     ///< The entries before options drop any,
  double entries = 0;  ///< and afterwards.
};

/// The matrices' descriptions are checked, but their patterns need not be, nor their shapes match.
forecast forecast_of(const any_csr_view& a, const any_csr_view& b, const multiply_options& options);

}  // namespace rowmill::spgemm
