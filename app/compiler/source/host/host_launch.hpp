// Reads a launch's sizes and scalars from host code that does not run: a fragment, or a program
// that cannot be built. Contents and host mistakes are left to a real run
// (program/run_program.hpp).
#pragma once

#include "compiler/source/host/constants.hpp"
#include "launch/signature.hpp"

namespace wg {

// One `name<...><<<grid, block, shared>>>(arguments)`.
struct HostLaunch {
  std::string name;
  int line = 0;
  std::vector<Tokens> template_arguments;
  std::vector<Tokens> configuration;
  std::vector<Tokens> arguments;
};
std::vector<HostLaunch> find_launches(const Constants& constants);

// The host's declared type of `argument`, or its pointee type, such as `double`.
std::optional<std::string> find_declared_type(const Constants& constants, Tokens argument);

// The grid, block, shared bytes and arguments that evaluate to constants; the rest are unset.
Experiment read_launch(const Constants& constants, const HostLaunch& launch,
                       const Signature& signature);

}  // namespace wg
