# Compiles the sources of each directory of `target` as one translation unit, so that they share
# template instantiations. File-local names must therefore be unique within a directory.
function(group_sources_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  target_compile_options(${target} PRIVATE -Wno-subobject-linkage)  # takes each source for a header
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()
