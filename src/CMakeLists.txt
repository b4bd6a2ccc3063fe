# Every folder but cli is part of the library. docs/architecture.md says which may include which.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
configure_file(${PROJECT_SOURCE_DIR}/cmake/version.cpp.in version.cpp @ONLY)
add_library(symtype_core STATIC ${library_sources} ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
target_include_directories(symtype_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(symtype_core PUBLIC symtype_options symtype_dependencies)

if(symtype_zydis_soname)
    set_source_files_properties(code/zydis.cpp PROPERTIES
        COMPILE_DEFINITIONS SYMTYPE_ZYDIS_SONAME="${symtype_zydis_soname}" SKIP_PRECOMPILE_HEADERS ON)
endif()

# Each cli/*_main.cpp is a program, and takes from this what it needs.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "_main\\.cpp$")
add_library(symtype_cli STATIC ${cli_sources})
target_link_libraries(symtype_cli PUBLIC symtype_core PRIVATE CLI11::CLI11)
target_compile_definitions(symtype_cli PRIVATE SYMTYPE_VERSION="${PROJECT_VERSION}")
# CLI11's code runs once, and so costs only the pages that it is spread over.
set_source_files_properties(cli/command.cpp PROPERTIES
    COMPILE_OPTIONS $<$<CONFIG:Release>:-Os> SKIP_PRECOMPILE_HEADERS ON)

foreach(target symtype_core symtype_cli)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <set> <span> <string> <vector>
        <boost/container/small_vector.hpp> <boost/unordered/unordered_flat_map.hpp> <fmt/format.h>)
endforeach()

# An instrumented build spends most of its time on the same templates, so it compiles each folder as one file.
if(SYMTYPE_SANITIZE)
    set_target_properties(symtype_core symtype_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS library_sources cli_sources)
        file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
        cmake_path(GET path PARENT_PATH folder)
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endif()

# A program with the option DECODES uses Zydis. If that is a shared library, the C library must be one too.
# Other projects know it as symtype::${exported_name}.
function(symtype_add_program name exported_name main)
    add_executable(${name} ${main})
    add_executable(symtype::${exported_name} ALIAS ${name})
    target_link_libraries(${name} PRIVATE symtype_cli)
    if("DECODES" IN_LIST ARGN)
        target_link_libraries(${name} PRIVATE symtype_core ${SYMTYPE_ZYDIS})
    endif()
    set_target_properties(${name} PROPERTIES
        EXPORT_NAME ${exported_name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    if(symtype_zydis_soname AND "DECODES" IN_LIST ARGN)
        target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc -no-pie LINKER:--as-needed)
    elseif(SYMTYPE_STATIC)
        target_link_options(${name} PRIVATE -static)
    endif()
endfunction()

symtype_add_program(symtype cli cli/symtype_main.cpp DECODES)
symtype_add_program(symtype-pahole pahole cli/pahole_main.cpp)
symtype_add_program(symtype-objtool objtool cli/objtool_main.cpp DECODES)
