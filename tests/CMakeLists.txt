# Each folder here but `harness` and `fixtures` is one program, FOLDER_tests, made of its *_test.cpp files
# and the other sources directly in it. Every test is a process of its own, so ctest runs them in parallel.
find_package(GTest REQUIRED CONFIG)
find_library(SYMTYPE_LIBBPF bpf REQUIRED)
include(GoogleTest)

# Tests spend their time in the library and in compilers: optimising them costs more than it saves.
add_compile_options(-O0)
# A library would get -fPIC and a program -fPIE, and then they could not share a precompiled header.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(test_harness STATIC ${harness_sources})
target_include_directories(test_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_harness PUBLIC symtype_core GTest::gmock GTest::gtest_main ${SYMTYPE_LIBBPF}
    ${SYMTYPE_ZYDIS})
target_precompile_headers(test_harness PRIVATE
    <algorithm> <filesystem> <functional> <map> <memory> <optional> <random> <set> <span> <string> <vector>
    <fmt/format.h> <fmt/ranges.h> <gmock/gmock.h> <gtest/gtest.h>)
target_compile_definitions(test_harness PUBLIC
    SYMTYPE_PROGRAMS="${PROJECT_BINARY_DIR}/bin" SYMTYPE_SOURCES="${PROJECT_SOURCE_DIR}")

get_directory_property(source_targets DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    file(GLOB_RECURSE nested CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(${folder}_tests ${sources} ${nested})
    target_link_libraries(${folder}_tests PRIVATE test_harness)
    target_precompile_headers(${folder}_tests REUSE_FROM test_harness)
    add_dependencies(${folder}_tests ${source_targets})
    gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
        DISCOVERY_TIMEOUT 60)
endforeach()

# The real libctf is the oracle of the CTF tests.
set(probe_source ${PROJECT_SOURCE_DIR}/tools/ctf/libctf_probe.c)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/bin/libctf-probe DEPENDS ${probe_source}
    COMMAND gcc ${probe_source} -lctf -o ${PROJECT_BINARY_DIR}/bin/libctf-probe)
add_custom_target(libctf_probe DEPENDS ${PROJECT_BINARY_DIR}/bin/libctf-probe)
add_dependencies(ctf_tests libctf_probe)
add_dependencies(api_tests libctf_probe)

add_dependencies(import_tests symtype_shared)
# A program that loads a sanitized library must bring the sanitizers' run time.
if(SYMTYPE_SANITIZE)
    set(sanitizer_flag " -fsanitize=${SYMTYPE_SANITIZE}")
endif()
target_compile_definitions(import_tests PRIVATE
    SYMTYPE_LINKER="${CMAKE_CXX_COMPILER}${sanitizer_flag}")

if(TARGET symtype_man_pages)
    add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/tools/check-install --quick ${PROJECT_BINARY_DIR})
    add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/check-docs ${PROJECT_BINARY_DIR})
endif()
