// Each call must fail to compile, with its own message. CMakeLists.txt lists those in this order.
#include <rowmill/eigen.hpp>

#ifdef MISUSE
using by_rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

void misuse(const by_rows& a, const Eigen::SparseMatrix<double>& by_columns) {
  (void)rowmill::eigen::view_of(by_rows{2 * a});
  (void)rowmill::eigen::view_of(by_columns);
  (void)rowmill::eigen::view_of(2 * a);
  (void)rowmill::eigen::multiply(a, a.cast<float>());
}
#endif
