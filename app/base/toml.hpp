// Include toml++ through this header only, so that every file builds the same parser.
#pragma once

// toml++ asserts on some malformed input, such as `[[=`, just before it would report the syntax
// error.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
