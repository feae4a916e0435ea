// Prints the number of entries in the square of a file's matrix.
#include <rowmill/io/read.hpp>
#include <rowmill/rowmill.hpp>

#include <iostream>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const rowmill::cpu_executor exec{};  // or rowmill::cuda_executor
  const auto a = rowmill::copy_to(exec, rowmill::read_matrix<double>(arguments[1]));
  std::cout << rowmill::multiply(exec, a, a).nnz() << '\n';
}
