# Runs at install time. Copies what the program takes from its conda environment, with the licences.
# install.cmake sets `environment` (with a final slash), `program` and `home`.
cmake_policy(VERSION 4.4)
set(into "${CMAKE_INSTALL_PREFIX}/${home}")
set(cuda targets/x86_64-linux)

# ImGui links an SDL2 shim, which opens SDL3 by name. The program opens BLIS by name.
file(GLOB opened "${environment}lib/libSDL3.so.0" "${environment}lib/libblis.so.4")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" LIBRARIES ${opened}
     RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX conflicts
     PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\\.so"
     DIRECTORIES "${environment}lib")
foreach(name IN LISTS conflicts_FILENAMES)
  list(APPEND libraries "${environment}lib/${name}")
endforeach()
list(APPEND libraries ${opened})
file(INSTALL ${libraries} DESTINATION "${into}/lib" FOLLOW_SYMLINK_CHAIN)

set(patterns nvrtc.so.1? nvrtc-builtins.so.1?.? nvJitLink.so.1? cupti.so.1? nvperf_host.so nvperf_target.so)
list(TRANSFORM patterns PREPEND "${environment}${cuda}/lib/lib")
file(GLOB toolkit ${patterns})
file(INSTALL ${toolkit} DESTINATION "${into}/${cuda}/lib" FOLLOW_SYMLINK_CHAIN)
file(INSTALL "${environment}${cuda}/include" DESTINATION "${into}/${cuda}" MESSAGE_NEVER
     REGEX "/(cupti|nvperf|generated_|Openacc|Openmp|cuda_stdint|nvJitLink)[^/]*$" EXCLUDE)

# The compiler adds the environment to the search path, and the installed program must not use it.
file(RPATH_SET FILE "$ENV{DESTDIR}${into}/bin/warpglass" NEW_RPATH "$ORIGIN/../lib")

# A package's licence goes along if it is compiled in, or if one of its libraries was copied.
set(compiled_in cli11 glad nlohmann_json tomlplusplus font-ttf-ibm-plex-sans font-ttf-source-code-pro cccl
    cuda-cccl_linux-64 cuda-crt-dev_linux-64 cuda-cudart-dev_linux-64)
set(licences "${CMAKE_INSTALL_PREFIX}/share/doc/warpglass/third_party")
set(index "")
file(GLOB records "${environment}conda-meta/*.json")
foreach(path IN LISTS records)
  file(READ "${path}" record)
  cmake_path(GET path FILENAME name)
  string(REGEX REPLACE "-[^-]*-[^-]*$" "" name "${name}")
  set(is_shipped FALSE)
  foreach(library IN LISTS libraries toolkit)
    cmake_path(GET library FILENAME library)
    string(FIND "${record}" "lib/${library}\"" at)
    if(at GREATER -1 AND NOT name MATCHES "_impl_|sysroot" OR name IN_LIST compiled_in)
      set(is_shipped TRUE)
    endif()
  endforeach()
  if(NOT is_shipped)
    continue()
  endif()
  foreach(key version license extracted_package_dir)
    string(JSON ${key} GET "${record}" ${key})
  endforeach()
  string(APPEND index "${name} ${version}: ${license}\n")
  if(EXISTS "${extracted_package_dir}/info/licenses")
    file(INSTALL "${extracted_package_dir}/info/licenses/" DESTINATION "${licences}/${name}")
  elseif(NOT EXISTS "${extracted_package_dir}")
    message(WARNING "The licence text of ${name} is missing: the package cache has been cleaned.")
  endif()
endforeach()
# GCC's libraries keep theirs here.
file(INSTALL "${environment}share/licenses/gcc-libs" "${environment}share/licenses/libstdc++" DESTINATION "${licences}")
file(WRITE "$ENV{DESTDIR}${licences}/packages.txt" "${index}")
