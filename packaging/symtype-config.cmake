# Libraries: symtype::symtype and symtype::static. Programs: symtype::cli, symtype::pahole and symtype::objtool.
include("${CMAKE_CURRENT_LIST_DIR}/symtype-targets.cmake")
