find_package(GTest REQUIRED)
include(GoogleTest)
add_subdirectory(mock_driver)
if(NOT WARPGLASS_SANITIZE)
  add_compile_options(-O0)
endif()

add_library(wg_test_support STATIC support/support.cpp support/ptx_cache.cpp)
target_include_directories(wg_test_support PUBLIC .)
target_link_libraries(wg_test_support PUBLIC wg_worker wg_diagnostics GTest::gtest)
target_precompile_headers(wg_test_support PRIVATE <base/precompiled.hpp> <gtest/gtest.h> <nlohmann/json.hpp>)
set_property(SOURCE support/support.cpp PROPERTY COMPILE_DEFINITIONS
  WG_TEST_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}" WG_MOCK_DRIVER="${CMAKE_CURRENT_BINARY_DIR}/mock_driver")

add_library(shim_unit OBJECT shim/shim_unit.cpp)
target_include_directories(shim_unit PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/app)
target_link_libraries(shim_unit PRIVATE cuda_headers)

# Cached PTX is out of date once the compiler's options or the embedded prelude change.
set(ptx_cache ${PROJECT_BINARY_DIR}/ptx-cache)
add_custom_command(OUTPUT ${ptx_cache}.stamp DEPENDS wg_compiler wg_platform VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${ptx_cache}
  COMMAND ${CMAKE_COMMAND} -E touch ${ptx_cache}.stamp)
add_custom_target(test_fixtures DEPENDS ${ptx_cache}.stamp)
add_dependencies(test_fixtures mock_driver mock_nvml mock_cupti)
if(NOT WARPGLASS_GUIDE_FUZZ)
  add_dependencies(test_fixtures warpglass)
endif()

# tests/NAME/*.cpp becomes bin/NAME_tests. INTEGRATION and GUI are the GoogleTest patterns of the
# tests with those labels; all others are labelled unit.
function(add_test_directory name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;INTEGRATION;GUI")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE wg_test_support ${arg_LINK})
  target_precompile_headers(${name}_tests REUSE_FROM wg_test_support)
  group_sources_by_directory(${name}_tests)
  add_dependencies(${name}_tests test_fixtures)
  list(JOIN arg_INTEGRATION : integration)
  list(JOIN arg_GUI : gui)
  set(filter_unit "*-${integration}:${gui}")
  set(filter_integration "${integration}:-${gui}")
  set(filter_gui "${gui}:")
  foreach(label unit integration gui)
    gtest_discover_tests(${name}_tests TEST_FILTER "${filter_${label}}" DISCOVERY_MODE PRE_TEST
      DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label} TIMEOUT 900)
  endforeach()
endfunction()

add_test_directory(base)
add_test_directory(platform LINK wg_ui INTEGRATION Sandbox.* Terminal.* OutputGuard.*
  GUI OutputGuard.NoDialog* OutputGuard.Saving*)
add_test_directory(launch)
add_test_directory(catalogue INTEGRATION */EveryCombination.*)
add_test_directory(formats)
add_test_directory(ptx)
add_test_directory(compiler LINK wg_session INTEGRATION */HugePaste.* Headers.* Prelude.Cub*)
add_test_directory(emulator LINK wg_profiling INTEGRATION */Instructions.* Instrumenter.*)
add_test_directory(analysis)
add_test_directory(diagnostics LINK wg_lesson)
add_test_directory(gpu LINK wg_profiling INTEGRATION *)
add_test_directory(worker LINK wg_profiling INTEGRATION Compiler.* RemoteGpu.* Worker*)
add_test_directory(program LINK wg_program INTEGRATION CapturedLaunch.* SupervisedProcess.* ProgramCommands.* ProgramSandbox.*)
add_test_directory(runtime LINK wg_program INTEGRATION RuntimeApi.* HostFindings.* Libraries.*)
add_test_directory(profiling LINK wg_profiling wg_lesson
  INTEGRATION Gpu.* GpuCommands.* LiveGpu.* RealGpu.* Recorded.* Sweep.* Calibration.* */PredictionAccuracy.*)
add_test_directory(lesson LINK wg_lesson INTEGRATION */Course.*)
add_test_directory(exporter LINK wg_exporter INTEGRATION ExportWithNvcc.* Export.Every*)
add_test_directory(session LINK wg_ui INTEGRATION SharedState.* GUI SharedState.TypedText*)
add_test_directory(ui LINK wg_ui INTEGRATION Video.* GUI ArrayCaption.* Authoring.* Editor.* Presenter.* ProgramScreen.* Render.* Screen.* Window.*)
add_test_directory(cli LINK wg_ui INTEGRATION * GUI Environment.WithNowhere*)
add_test_directory(stress LINK wg_ui INTEGRATION *)
