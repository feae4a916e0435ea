// All that a file of kernels needs.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/copy.hpp>
#include <rowmill/core/default_executor.hpp>
#include <rowmill/core/subview.hpp>
#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/random.hpp>
#include <rowmill/parallel/range.hpp>
#include <rowmill/parallel/team.hpp>
