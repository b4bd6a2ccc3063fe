# One program holds all the fuzz targets. tools/fuzz builds it with coverage; without, it can still replay.
add_executable(symtype-fuzz fuzzer.cpp mutator.cpp targets.cpp)
target_link_libraries(symtype-fuzz PRIVATE symtype_cli symtype_core ${SYMTYPE_ZYDIS})
target_link_options(symtype-fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(symtype-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(SYMTYPE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_test(NAME fuzz.SeedsReplay COMMAND ${PROJECT_SOURCE_DIR}/tools/fuzz replay ${PROJECT_BINARY_DIR})
else()
    set_target_properties(symtype-fuzz PROPERTIES EXCLUDE_FROM_ALL ON)  # it only gives the linter its flags
endif()

if(SYMTYPE_SANITIZE MATCHES fuzzer)
    set_source_files_properties(${PROJECT_SOURCE_DIR}/src/support/blob.cpp TARGET_DIRECTORY symtype_core PROPERTIES
        COMPILE_DEFINITIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
