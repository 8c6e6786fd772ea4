# usage: cmake -DBUILD=build -DCLANG=clang-22 -P lint_database.cmake
# Writes BUILD/lint/compile_commands.json, in which each of GCC's precompiled headers is replaced by
# one that clang compiled with the same options. That makes clang-tidy several times faster.
cmake_minimum_required(VERSION 4.4)
file(READ ${BUILD}/compile_commands.json database)
string(REGEX MATCHALL "\"command\": [^\n]* -x c\\+\\+-header [^\n]*" commands "${database}")
foreach(command IN LISTS commands)
  string(REGEX REPLACE ",$" "" command "${command}")
  string(JSON command GET "{${command}}" command)
  string(REGEX MATCH "(.*) -x c\\+\\+-header -include (.*cmake_pch.hxx\"?) -o " _ "${command}")
  set(header "${CMAKE_MATCH_2}")
  separate_arguments(options UNIX_COMMAND "${CMAKE_MATCH_1}")
  list(POP_FRONT options compiler)
  cmake_path(GET compiler PARENT_PATH toolchain)
  cmake_path(GET toolchain PARENT_PATH toolchain)
  string(REPLACE "\"" "" header "${header}")
  execute_process(COMMAND ${CLANG} --driver-mode=g++ --no-default-config --target=x86_64-conda-linux-gnu
    --gcc-toolchain=${toolchain} --sysroot=${toolchain}/x86_64-conda-linux-gnu/sysroot ${options} -w
    -fpch-instantiate-templates -x c++-header ${header} -o ${header}.clang COMMAND_ERROR_IS_FATAL ANY)
endforeach()
string(REGEX REPLACE " -include ([^\n]*cmake_pch\\.hxx)([^.])" " -include-pch \\1.clang\\2" database "${database}")
file(WRITE ${BUILD}/lint/compile_commands.json "${database}")
