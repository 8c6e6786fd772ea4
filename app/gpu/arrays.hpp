// Allocates and fills a launch's arrays on the GPU, each in its specified layout.
#pragma once

#include "gpu/device.hpp"

namespace wg {

class DeviceArrays {
 public:
  // The references must outlive this object. `arrays_to_restore` lists the arrays that
  // restore_inputs() resets.
  DeviceArrays(const Device& device, const Launch& launch, const DeviceModule& module,
               const std::vector<int>& arrays_to_restore);

  [[nodiscard]] const Placement& get_placement() const { return placement_; }
  [[nodiscard]] bool has_arrays_to_restore() const { return chunk_count_ > 0; }

  void upload_contents(const UploadRequest& request);  // before the first launch

  // Initializes the device variables of `module`, another build of the same source.
  void fill_variables(const DeviceModule& module) const;

  void restore_inputs() const { copy_chunks(false); }  // asynchronous
  [[nodiscard]] std::vector<u8> read_spans(const std::vector<StorageSpan>& spans) const;

 private:
  void allocate_array(int array);
  void resolve_variable_addresses(const DeviceModule& module, Placement& placement) const;
  void fill_array(int array, const Placement& placement) const;
  void upload_span(int array, i64 offset, std::span<u8> bytes, const Placement& placement) const;
  void save_inputs(const std::vector<int>& arrays);
  void copy_chunks(bool is_saving) const;
  void download_span(const StorageSpan& span, std::span<u8> destination) const;

  const Device& device_;
  const Launch& launch_;
  Placement placement_;
  std::vector<DeviceBuffer> allocations_;
  std::vector<std::vector<u8>> host_allocations_;
  DeviceBuffer backup_;
  DeviceBuffer chunk_table_;
  i64 chunk_count_ = 0;
  std::vector<UploadRequest> variable_uploads_;  // for fill_variables
};

}  // namespace wg
