# libsymtype.so and libsymtype.a, both made of the objects that the programs use.
# Their users get the public headers, and none of our flags or private headers.
function(symtype_add_library name exported_name type)
    add_library(${name} ${type} $<TARGET_OBJECTS:symtype_core>)
    add_library(symtype::${exported_name} ALIAS ${name})
    if(TARGET symtype_fmt)
        target_sources(${name} PRIVATE $<TARGET_OBJECTS:symtype_fmt>)
    endif()
    target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME symtype EXPORT_NAME ${exported_name} LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

symtype_add_library(symtype_shared symtype SHARED)
symtype_add_library(symtype_static static STATIC)

# As flags, which also serve symtype.pc, and with what a C compiler would not add.
list(TRANSFORM symtype_compressors PREPEND -l OUTPUT_VARIABLE symtype_static_needs)
if(NOT TARGET symtype_fmt)
    list(APPEND symtype_static_needs -lfmt)
    target_link_libraries(symtype_shared PRIVATE $<BUILD_INTERFACE:fmt::fmt>)
endif()
list(APPEND symtype_static_needs -lstdc++ -lm -pthread)
target_link_libraries(symtype_static PRIVATE ${symtype_static_needs})

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(symtype_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
foreach(name IN LISTS symtype_compressors)
    target_link_libraries(symtype_shared PRIVATE ${SYMTYPE_${name}_SHARED})
endforeach()
target_link_libraries(symtype_shared PRIVATE symtype_options Threads::Threads)
target_link_options(symtype_shared PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
# Nothing public decodes instructions, so the code that needs Zydis is dropped. Sanitizers keep it, and clang
# leaves their run time to the program.
if(SYMTYPE_SANITIZE)
    target_link_libraries(symtype_shared PRIVATE ${SYMTYPE_ZYDIS})
else()
    target_link_options(symtype_shared PRIVATE LINKER:-z,defs)
endif()
