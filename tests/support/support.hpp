// Helpers that many tests share.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "catalogue/catalogue.hpp"
#include "diagnostics/findings.hpp"
#include "platform/process.hpp"
#include "worker/pipeline.hpp"

namespace wg::test {

std::filesystem::path get_data_path(const std::string& name);  // under tests/
std::filesystem::path get_program_path();                      // the built warpglass
std::filesystem::path get_mock_driver_directory();

KernelCompiler::Backend make_test_backend();  // with the PTX cache of build/
Pipeline& get_pipeline();
std::shared_ptr<const PreparedLaunch> prepare_launch(const Experiment& experiment);
Experiment make_catalogue_experiment(const Settings& changes);

struct Analysis {
  std::shared_ptr<const PreparedLaunch> prepared;
  Totals totals;
  std::vector<Finding> findings;

  [[nodiscard]] Cost sum_cost(Space space, AccessKind kind) const;
  [[nodiscard]] const Finding* find_finding(std::string_view kind) const;
};
Analysis analyze_experiment(const Experiment& experiment);

// What the launch leaves in an array, row after row, each scalar as a double.
std::vector<double> get_final_values(const PreparedLaunch& prepared, const std::string& array);
std::vector<double> get_initial_values(const PreparedLaunch& prepared, const std::string& array);

// The message of the Error that `work` throws; empty if it throws none.
std::string get_error_message(const std::function<void()>& work);

// Through `env`, since reproc would add a variable beside the one that it should replace.
std::vector<std::string> prepend_environment(std::vector<std::string> command,
                                             const Settings& environment);

struct ProcessResult {
  int status = 0;
  std::string output;  // standard output, then standard error
};
ProcessResult run_process(const std::vector<std::string>& command,
                          const Settings& environment = {});
ProcessResult run_warpglass(std::vector<std::string> arguments, const Settings& environment = {});

}  // namespace wg::test
