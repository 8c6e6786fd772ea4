# `cmake --install` and the archive. All that the program needs lies in a directory of its own, so
# that installing never replaces a library of the system's:
#
#   bin/warpglass -> lib/warpglass/bin/warpglass
#   lib/warpglass/lib        the libraries it links, if it was built in a conda environment
#   lib/warpglass/targets    NVRTC, nvJitLink, CUPTI and the headers for kernels, likewise
set(home lib/warpglass)
set_target_properties(warpglass PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS warpglass DESTINATION ${home}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
file(CREATE_LINK ../${home}/bin/warpglass ${PROJECT_BINARY_DIR}/link/warpglass SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/link/warpglass DESTINATION bin)
install(FILES assets/warpglass.desktop DESTINATION share/applications)
install(FILES assets/warpglass.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/warpglass OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/warpglass)
install(FILES third_party/README.md DESTINATION share/doc/warpglass/third_party)

cmake_path(SET environment NORMALIZE "${CUDA_ROOT_DIR}/../../")
if(EXISTS "${environment}conda-meta")
  install(CODE "set(environment [[${environment}]])
                set(program [[$<TARGET_FILE:warpglass>]])
                set(home ${home})")
  install(SCRIPT cmake/install_bundle.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME warpglass-${PROJECT_VERSION}-linux-x86_64)
include(CPack)
