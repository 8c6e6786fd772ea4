// Generates the host statements that create a launch's arrays and arguments.
#pragma once

#include "exporter/host_types.hpp"

namespace wg {

class HostWriter {
 public:
  // A listing omits the error checks and the loops that fill the host arrays.
  enum class Style : u8 { listing, program };
  // `device_code` must outlive the writer.
  HostWriter(const PreparedLaunch& prepared, Style style, std::string_view device_code,
             const std::string& kernel_expression);

  // The statements before the launch, one per line.
  [[nodiscard]] const std::vector<std::string>& get_setup_lines() const { return lines_; }
  [[nodiscard]] const std::string& get_launch_statement() const { return launch_line_; }
  [[nodiscard]] bool has_different_inputs() const {
    return has_different_inputs_;
  }  // compared with the emulator's inputs

  // Returns an expression for the device address of `row` of `array`, or nullopt if main() cannot
  // obtain it.
  [[nodiscard]] std::optional<std::string> format_row_address(int array,
                                                              const std::string& row) const;

 private:
  // The identifiers that main() uses for one array.
  struct VariableNames {
    std::string type;
    std::string host;     // a vector of the elements, without padding
    std::string device;   // a pointer to the first element
    std::string pitch;    // in bytes; empty if rows are not padded
    std::string rows;     // a vector of pointers, if each row has its own allocation
    std::string pitched;  // the cudaPitchedPtr from cudaMalloc3D
    std::string extent;
  };

  // host_arrays.cpp
  void add_array(int index);
  void add_variable(int index);
  void emit_allocation(const Array& array, VariableNames& names, const std::string& base_name,
                       bool use_malloc_3d);
  void emit_fill(int index);
  void emit_upload(const Array& array, const VariableNames& names);
  [[nodiscard]] std::string format_pointer_value(int index, const Field& field,
                                                 const std::string& element_index) const;

  // host_writer.cpp
  void collapse_duplicate_array(int index, std::size_t first_line);
  void add_launch(const std::string& kernel);
  std::string emit_parameter(int parameter, const std::vector<ArgumentSlot>& slots);
  [[nodiscard]] std::string format_slot_value(const ArgumentSlot& slot) const;
  [[nodiscard]] std::string format_array_value(const ArgumentSlot& slot, int array) const;
  [[nodiscard]] std::string format_runtime_expression(const std::string& argument, int depth) const;
  [[nodiscard]] std::string format_pitch(int array) const;

  template <class... Args>
  void emit_line(std::format_string<Args...> format, Args&&... args) {
    lines_.push_back(std::format(format, std::forward<Args>(args)...));
  }

  // Formats a CUDA runtime call, wrapped in wg::check_status for Style::program.
  template <class... Args>
  [[nodiscard]] std::string format_cuda_call(std::format_string<Args...> format,
                                             Args&&... args) const {
    const std::string text = std::format(format, std::forward<Args>(args)...);
    return style_ == Style::program ? "wg::check_status(" + text + ");" : text + ";";
  }

  const PreparedLaunch& prepared_;
  const Launch& launch_;
  Style style_;
  HostTypes types_;
  std::vector<VariableNames> names_;  // indexed by array
  std::vector<std::string> lines_;
  std::string launch_line_;
  bool has_different_inputs_ = false;
};

// Formats `value` as a C++ literal that round-trips.
std::string format_number_literal(double value);

}  // namespace wg
