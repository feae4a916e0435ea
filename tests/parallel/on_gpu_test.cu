// The same tests, with kernels on the GPU.
#include "parallel/random_test.cpp"
#include "parallel/range_test.cpp"
#include "parallel/team_test.cpp"
#include "parallel/view_test.cpp"
