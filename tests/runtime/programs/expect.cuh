// Checks for the test programs. A failure prints its line; `report_checks` prints how many ran.
#pragma once

#include <cstdio>

static int check_count = 0;

#define EXPECT(condition) \
  (++check_count, (condition) ? 0 : std::printf("line %d: %s is false\n", __LINE__, #condition))
#define EXPECT_OK(call) EXPECT((call) == cudaSuccess)
#define EXPECT_ERROR(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

static void report_checks() { std::printf("%s\n", check_count > 0 ? "checked" : "nothing checked"); }
