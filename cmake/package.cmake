# `cpack` in the build folder makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The symtype project" CACHE STRING "The package's maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION "symtype turns DWARF into BTF and CTF, answers questions about types, compares
versions of a kernel or library, and checks hand-written assembly. It stands in
for pahole and objtool in a Linux build.

The package has the programs, and the library with its C and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_modes.cmake)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(symtype_zydis_soname)  # dpkg-shlibdeps does not see what is loaded later
    string(REPLACE libZydis.so. libzydis CPACK_DEBIAN_PACKAGE_DEPENDS ${symtype_zydis_soname})
endif()
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Only libsymtype.a needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdeflate-dev, libzstd-dev, liblzma-dev, liblz4-dev")
include(CPack)
