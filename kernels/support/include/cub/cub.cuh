// The headers common to CUB's primitives. Each one that the source names is included separately.
#pragma once

#include <cub/thread/thread_operators.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>
