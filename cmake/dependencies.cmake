# The libraries that we build on. scripts/build installs their Debian packages.
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 2 REQUIRED)
find_path(SYMTYPE_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(SYMTYPE_ZYDIS_INCLUDE Zydis/Zydis.h REQUIRED)
find_library(SYMTYPE_ZYDIS Zydis REQUIRED)

add_library(symtype_dependencies INTERFACE)
target_include_directories(symtype_dependencies SYSTEM INTERFACE ${SYMTYPE_XXHASH_INCLUDE} ${SYMTYPE_ZYDIS_INCLUDE})
target_link_libraries(symtype_dependencies INTERFACE Threads::Threads Boost::headers)

foreach(name deflate zstd lzma lz4)
    if(SYMTYPE_STATIC)
        find_library(SYMTYPE_${name}_STATIC lib${name}.a REQUIRED)
        target_link_libraries(symtype_dependencies INTERFACE ${SYMTYPE_${name}_STATIC})
    else()
        find_library(SYMTYPE_${name}_SHARED ${name} REQUIRED)
        target_link_libraries(symtype_dependencies INTERFACE ${SYMTYPE_${name}_SHARED})
    endif()
endforeach()

# Debian has no static fmt, and its header-only form would be compiled again in every file.
if(SYMTYPE_STATIC)
    add_library(symtype_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp)
    target_include_directories(symtype_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_options(symtype_fmt PRIVATE -ffunction-sections -fdata-sections)
    # gcc 12 sees an overflow in fmt's parser where there is none.
    target_compile_options(symtype_fmt PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
    target_link_libraries(symtype_dependencies INTERFACE symtype_fmt)
else()
    target_link_libraries(symtype_dependencies INTERFACE fmt::fmt)
endif()
