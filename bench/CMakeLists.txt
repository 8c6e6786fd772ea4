# bench/NAME.cpp becomes warpglass_bench_NAME, and bench/run calls them all.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(warpglass_bench_${name} ${source})
  target_link_libraries(warpglass_bench_${name} PRIVATE wg_ui)
  target_precompile_headers(warpglass_bench_${name} REUSE_FROM wg_base)
  add_dependencies(warpglass_bench_${name} warpglass)
endforeach()
