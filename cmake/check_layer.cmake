# usage: cmake -DDIRECTORY=app/NAME -DALLOWED=base,ptx -P check_layer.cmake
# The directories share one include path, so this refuses an include of one that the target does not link.
string(REPLACE "," "|" allowed ${ALLOWED})
file(GLOB_RECURSE sources ${DIRECTORY}/*.cpp ${DIRECTORY}/*.hpp)
foreach(source ${sources})
  file(STRINGS ${source} includes REGEX "^#include \"")
  list(FILTER includes EXCLUDE REGEX "\"(${allowed})/")
  if(includes)
    message(FATAL_ERROR "${source} may use only ${ALLOWED}, but has ${includes}")
  endif()
endforeach()
