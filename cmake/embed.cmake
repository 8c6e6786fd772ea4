# Generates the table of the kernels, shaders, assets, shim and fonts that #embed builds into the program.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS kernels/* shaders/* assets/* shim/*)
list(APPEND embedded ${FONT_FILES} ${PROJECT_SOURCE_DIR}/app/runtime/protocol.hpp)

set(arrays "")
set(rows "")
set(index 0)
foreach(file IN LISTS embedded)
  if(file IN_LIST FONT_FILES)
    cmake_path(GET file FILENAME name)
    set(name fonts/${name})
  else()
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
  endif()
  # The trailing zero keeps the array of an empty file valid.
  string(APPEND arrays "const unsigned char kFile${index}[] = {\n#embed \"${file}\" suffix(,)\n0};\n")
  string(APPEND rows "      {\"${name}\", {reinterpret_cast<const char*>(kFile${index}), sizeof kFile${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()

set(EMBEDDED_SOURCE ${PROJECT_BINARY_DIR}/embedded.cpp)
file(CONFIGURE OUTPUT ${EMBEDDED_SOURCE} @ONLY CONTENT [[
#include "platform/files.hpp"
@arrays@
std::span<const wg::EmbeddedFile> wg::get_embedded_files() {
  static const EmbeddedFile kFiles[] = {
@rows@  };
  return kFiles;
}
]])
