# cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 3.25)
project(symtype_examples LANGUAGES C CXX)

# A parent project may have built it already.
if(NOT TARGET symtype::symtype)
    find_package(symtype 0.1 REQUIRED)
endif()

add_executable(show_symbol show_symbol.cpp)
target_compile_features(show_symbol PRIVATE cxx_std_17)
target_link_libraries(show_symbol PRIVATE symtype::symtype)

add_executable(build_types build_types.c)
target_link_libraries(build_types PRIVATE symtype::static)

# The programs are targets too. This gives the example the BTF of its own types.
target_compile_options(build_types PRIVATE -g)
add_custom_command(TARGET build_types POST_BUILD
    COMMAND symtype::cli encode $<TARGET_FILE:build_types> --into $<TARGET_FILE:build_types>)
