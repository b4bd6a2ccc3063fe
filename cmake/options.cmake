# The compiler and linker flags of all our code.
add_library(symtype_options INTERFACE)
target_compile_options(symtype_options INTERFACE
    -Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections
    # libstdc++ 12's stable_sort uses what it has itself deprecated.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    # Hot loops combine conditions without branching, on purpose.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-bitwise-instead-of-logical>
    $<$<BOOL:${SYMTYPE_WERROR}>:-Werror>)
target_link_options(symtype_options INTERFACE LINKER:--gc-sections)

# The DWARF reader counts bits for every reference. Each x86-64 processor since 2008 has the instruction.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(symtype_options INTERFACE -mpopcnt)
endif()

if(SYMTYPE_SANITIZE)
    target_compile_options(symtype_options INTERFACE
        -fsanitize=${SYMTYPE_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    target_link_options(symtype_options INTERFACE -fsanitize=${SYMTYPE_SANITIZE} -fuse-ld=$<IF:$<CXX_COMPILER_ID:Clang>,lld,gold>)
    set(SYMTYPE_STATIC OFF)
endif()
