# libsymtype.so and libsymtype.a, both made of the objects that the programs use.
# Their users get the public headers, and none of our flags or private headers.
set(objects $<TARGET_OBJECTS:symtype_core>)
set(symtype_needed_libraries ${symtype_compressors} pthread)
if(TARGET symtype_fmt)
    list(APPEND objects $<TARGET_OBJECTS:symtype_fmt>)
else()
    list(APPEND symtype_needed_libraries fmt)
endif()

foreach(kind shared static)
    string(TOUPPER ${kind} type)
    add_library(symtype_${kind} ${type} ${objects})
    target_include_directories(symtype_${kind} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(symtype_${kind} PRIVATE ${symtype_needed_libraries})
    set_target_properties(symtype_${kind} PROPERTIES OUTPUT_NAME symtype LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
add_library(symtype::symtype ALIAS symtype_shared)
add_library(symtype::static ALIAS symtype_static)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(symtype_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
target_link_libraries(symtype_shared PRIVATE symtype_options ${SYMTYPE_ZYDIS})
target_link_options(symtype_shared PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
# clang leaves the sanitizers' run time to the program.
if(NOT SYMTYPE_SANITIZE)
    target_link_options(symtype_shared PRIVATE LINKER:-z,defs)
endif()
