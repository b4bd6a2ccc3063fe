# Sourced by the scripts in this folder: the package lists, and how to install and build.
# shellcheck shell=bash disable=SC2034 # the variables are for those scripts
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${SYMTYPE_BUILD:-$root/build}")

# Debian 12's names.
build_packages=(g++ cmake make libcli11-dev libfmt-dev libxxhash-dev libboost1.81-dev libdeflate-dev
    libzstd-dev liblzma-dev liblz4-dev libzydis-dev)
test_packages=("${build_packages[@]}" ninja-build libgtest-dev libgmock-dev libbpf-dev libelf-dev
    clang-19 lld-19 llvm-19 dwz binutils binutils-dev gdb zstd xz-utils lz4 python3 strace
    g++-aarch64-linux-gnu qemu-user libgmp-dev libssl-dev
    g++-powerpc64-linux-gnu golang-1.19-src libc6-dbg pkgconf dpkg-dev file)
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-19 shellcheck mypy git)
kernel_packages=(gcc make python3 binutils llvm-19 xz-utils flex bison bc libelf-dev libssl-dev libbpf-dev
    qemu-system-x86 busybox-static cpio)

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "Not a Debian system: assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) = *?i* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    # An unrelated source that is out of reach fails the update; the install says if it mattered.
    "${as_root[@]}" apt-get update -qq >&2 || :
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# usage: configure FOLDER [CMAKE_OPTION...]
configure() {
    local generator=()
    # CMake refuses to change the generator of a folder that is already configured.
    if [ ! -e "$1/CMakeCache.txt" ] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
    cmake -S "$root" -B "$@" "${generator[@]}" --log-level=WARNING
}

# usage: configure_and_build FOLDER [CMAKE_OPTION...]
configure_and_build() {
    configure "$@"
    cmake --build "$1" -j "$(nproc)"
}

# Print the comment at the top of the running script, and stop.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
    exit 2
}
