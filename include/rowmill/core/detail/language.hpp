// The first thing that every C++ header reads.
#pragma once

// A missing file ends the compilation at once. After #error it would go on, through hundreds of errors.
#if __cplusplus < 202002L
#include <rowmill needs C++20: compile with -std=c++20>
#endif
