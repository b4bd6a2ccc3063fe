# for_PAGE makes small stand-ins for the files that a page's commands name, and compiles its source blocks.
# It runs in the page's folder, where those blocks already are.
# shellcheck shell=bash

data=$(dirname "${BASH_SOURCE[0]}")/data
strict=(-Wall -Werror)

make_kernel() {
    local unit
    for unit in ftrace trace; do
        mkdir -p kernel/trace
        echo 'struct seq_file; static int t_show(struct seq_file *m, void *v) { return 0; }' >kernel/trace/$unit.c
    done
    cc -g -static -nostdlib -e start_kernel "$data/kernel.c" kernel/trace/{ftrace,trace}.c -o vmlinux
    symtype encode vmlinux --into vmlinux
    symtype encode vmlinux -o running.btf
    gzip -c vmlinux >vmlinuz
    cc -g -c "$data/module.c" -o mod.ko
    symtype encode mod.ko --base vmlinux --into mod.ko
    xz -0k mod.ko
}

# vmlinux, vmlinuz, running.btf for /sys/kernel/btf/vmlinux, mod.ko and mod.ko.xz
kernel() {
    [ -d ../kernel ] || (mkdir ../kernel && cd ../kernel && make_kernel)
    cp -r ../kernel/. .
}

# usage: library FILE [FLAG...]
library() { cc -g -shared -nostdlib "$data/versions.c" -o "$@"; }

# The function of docs/linkage.md.
assembly() { sed -n '/^#include/,$p; /^SYM_FUNC_END/q' "$data/../../../docs/linkage.md" >add.S; }

# usage: cmake_project LANGUAGE LINE...
cmake_project() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' "project(example $1)" "${@:2}" >CMakeLists.txt
    cmake -S . -B build -DCMAKE_C_COMPILER_WORKS=ON
    cmake --build build
}

# usage: cxx_program FILE
cxx_program() { c++ -std=c++17 -g "${strict[@]}" -I. "$data/$1" -L"$LD_LIBRARY_PATH" -lsymtype -o "${1%.cpp}"; }

for_readme() {
    kernel
    cc -g -fPIC -c "$data/demo.c"
    cc -shared demo.o -o lib.so
    cc -g -include symtype/import.h -xc - -o prog <<<'int api(int x); SYMTYPE_IMPORT(api); int main(void) {}'
    library libfoo.so.1
    cp libfoo.so.1 libfoo.so.2
    assembly
    cc -c add.S -o add.obj
    ar rc libfast.a add.obj
}

for_ctf() {
    kernel
    cc -g -gctf -fPIC -c "$data/demo.c" "$data/sock.c"
}

for_deduplication() {
    local unit
    for unit in a b c; do
        grep -F "/* $unit.c */" units.c | cc -g -fno-eliminate-unused-debug-types -c -xc - -o $unit.o
    done
    symtype encode a.o b.o c.o -o all.btf
    [ "$(symtype dump all.btf | grep -oE "(STRUCT|FWD) '\w+'" | sort | xargs)" = \
        'FWD bar STRUCT bar STRUCT bar STRUCT baz STRUCT foo' ]
}

for_diff() {
    kernel
    library old.so
    library new.so -DNEW
    cp old.so libfoo.so.1.2
    cp old.so libfoo.so.1.3
    for copy in vmlinux-6.12 vmlinux-7.2; do cp vmlinux $copy; done
    for copy in vmlinuz-old vmlinuz-new; do cp vmlinuz $copy; done
    cp mod.ko driver.ko
    clang-19 --target=bpf -g -O2 -c "$data/probe.bpf.c"
}

for_dump() { kernel; }

for_import() {
    cxx_program import_from.cpp
    [ "$(./import_from)" = beef ]
}

for_import_modules() { cc "${strict[@]}" -c peek.c; }

for_install() {
    echo '#include <symtype/symtype.h>
        int main(void) { return !symtype_version(); }' >program.c
    cmake_project C 'add_executable(program program.c)' 'include(link.cmake)'
    build/program
}

for_library() {
    kernel
    cc -shared -nostdlib -xc - -o libadd.so <<<'int add(int a, int b) { return a + b; }'
    cxx_program library.cpp
    [ "$(./library | xargs)" = 'void tcp_close(struct sock *sk, long int timeout) __sk_common sk_err' ]
    [ "$(symtype type libadd.so add)" = 'int add(int, int);' ]
}

for_linkage() {
    cc -c add.S aligned.S
    cc -c -include symtype/linkage.h trampoline.S
    for object in add.o trampoline.o; do symtype unwind --strict $object -o $object; done
    symtype check add.o trampoline.o
}

for_queries() {
    kernel
    cc -g -c "$data/sock.c" -o a.o
    powerpc64-linux-gnu-gcc -g -shared -fPIC -nostdlib "$data/demo.c" -o libdemo.so
}

for_unwind() {
    assembly
    cmake_project NONE 'include(fast.cmake)'
    make -f assemble.mk add.o
    symtype check add.o build/libfast.a
    cc -c add.S
}

for_verify() {
    kernel
    cp mod.ko.xz nf_tables.ko.xz
    # A header; int; struct s, of 4 bytes, with an int at bit 8; the strings.
    python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<HBB15I", 0xeb9f, 1, 0, 24, 0, 40, 40, 9,
        1, 1 << 24, 4, 32,   5, 4 << 24 | 1, 4, 7, 1, 8) + b"\0int\0s\0m\0")' >broken.btf
}

for_xcoff() {
    clang-19 --target=powerpc64-ibm-aix -fintegrated-as -g -c "$data/demo.c"
    cp /usr/share/go-1.19/src/internal/xcoff/testdata/gcc-ppc64-aix-dwarf2-exec a.out
}
