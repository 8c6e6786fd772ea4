# Tests put this directory on a worker's library path, where it replaces NVIDIA's libraries.
if(WARPGLASS_SANITIZE)  # an ordinary worker loads them
  add_compile_options(-fno-sanitize=all -fno-sanitize-coverage=trace-pc)
  add_link_options(-fno-sanitize=all)
endif()
function(add_mock_library source library)
  add_library(mock_${source} MODULE ${source}.cpp)
  set_target_properties(mock_${source} PROPERTIES OUTPUT_NAME ${library} SUFFIX .so.1)
  target_link_libraries(mock_${source} PRIVATE cuda_headers)
endfunction()
add_mock_library(driver cuda)
add_mock_library(nvml nvidia-ml)
add_mock_library(cupti cupti)
