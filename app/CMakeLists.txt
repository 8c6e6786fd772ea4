# One library for each directory, lowest layer first. A layer may include only the layers above it here.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(wg_${name} STATIC ${sources})
  group_sources_by_directory(wg_${name})
  target_link_libraries(wg_${name} PUBLIC ${ARGN})
  if(name MATCHES "base|emulator")  # the emulator has floating-point options of its own
    target_precompile_headers(wg_${name} PRIVATE <base/precompiled.hpp>)
  else()
    target_precompile_headers(wg_${name} REUSE_FROM wg_base)
  endif()
  set(allowed ${name})
  foreach(library ${ARGN})
    list(APPEND allowed ${layers_of_${library}})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set(layers_of_wg_${name} ${allowed} PARENT_SCOPE)
  list(JOIN allowed "," allowed)
  add_custom_command(TARGET wg_${name} PRE_LINK VERBATIM
    COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${CMAKE_CURRENT_SOURCE_DIR}/${name} -DALLOWED=${allowed}
            -P ${PROJECT_SOURCE_DIR}/cmake/check_layer.cmake)
endfunction()

add_layer(base Threads::Threads magic_enum::magic_enum tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
add_layer(platform wg_base ICU::uc reproc++ ${SECCOMP_LIBRARY} ${CMAKE_DL_LIBS})
add_layer(launch wg_platform)
add_layer(catalogue wg_launch)
add_layer(formats wg_catalogue)
add_layer(ptx wg_platform)
add_layer(compiler wg_launch wg_ptx cuda_headers ${DW_LIBRARY} ${ELF_LIBRARY})
add_layer(emulator wg_launch wg_ptx)
add_layer(analysis wg_compiler wg_emulator)
add_layer(diagnostics wg_analysis)
add_layer(runtime wg_diagnostics)
add_layer(gpu wg_compiler wg_formats)
add_layer(worker wg_gpu wg_analysis)
add_layer(program wg_worker wg_runtime)
add_layer(profiling wg_worker wg_diagnostics)
add_layer(lesson wg_diagnostics wg_formats)
add_layer(exporter wg_diagnostics)
add_layer(draw wg_runtime wg_lesson)
add_layer(session wg_program wg_profiling wg_lesson wg_exporter)
add_layer(ui wg_session wg_draw glad::glad glfw PNG::PNG ${IMGUI_LIBRARY} ${EGL_LIBRARY})

target_include_directories(wg_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(wg_base PUBLIC WG_VERSION="${PROJECT_VERSION}")
target_include_directories(wg_draw SYSTEM PUBLIC ${IMGUI_INCLUDE_DIR})
# ImGui opens and closes libOpenGL by name but keeps pointers into it, so it must stay loaded.
target_link_libraries(wg_ui PUBLIC -Wl,--push-state,--no-as-needed,${OPENGL_LIBRARY},--pop-state)
target_sources(wg_platform PRIVATE ${EMBEDDED_SOURCE})
set_source_files_properties(compiler/toolkit.cpp PROPERTIES COMPILE_DEFINITIONS WG_BUILD_TOOLKIT="${CUDA_ROOT_DIR}")

# Emulated arithmetic must round as written, and should vectorise with no loop left.
# C++26 would otherwise zero each array of lanes before it is filled.
target_compile_options(wg_emulator PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
  -fpeel-loops -ftrivial-auto-var-init=uninitialized)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(warpglass ${commands})
target_link_libraries(warpglass PRIVATE wg_ui CLI11::CLI11)
target_precompile_headers(warpglass REUSE_FROM wg_base)
group_sources_by_directory(warpglass)
