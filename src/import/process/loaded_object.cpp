#include "import/process/loaded_object.h"

#include <algorithm>
#include <cerrno>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>

#include "object/notes.h"

namespace symtype::imports {
namespace {

/// Calls `visit` with each loaded object, until it returns true. It must not throw.
template <typename Visit>
void for_each_object(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) -> int { return (*static_cast<Visit*>(data))(*info); },
        &visit);
}

std::span<const ElfW(Phdr)> segments_of(const link_map& map) {
    std::span<const ElfW(Phdr)> segments;
    for_each_object([&](const dl_phdr_info& info) {
        if (info.dlpi_name == map.l_name) segments = {info.dlpi_phdr, info.dlpi_phnum};
        return !segments.empty();
    });
    return segments;
}

/// The loader's own name for a file may be relative to a folder that the program has left since.
/// The kernel adds " (deleted)" to the path of a file that was replaced.
std::string path_of_mapping(uintptr_t address) {
    std::ifstream mappings("/proc/self/maps");
    for (std::string line; std::getline(mappings, line);) {
        char* rest = nullptr;
        const uint64_t start = std::strtoull(line.c_str(), &rest, 16);
        const uint64_t end = std::strtoull(rest + 1, nullptr, 16);
        if (start <= address && address < end) return line.substr(std::min(line.find('/'), line.size()));
    }
    return {};
}

void* open_loaded(const char* name) {
    return dlopen(name != nullptr && *name != '\0' ? name : nullptr, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

LoadedObject::LoadedObject(void* handle) : handle_(handle, dlclose) {
    dlinfo(handle, RTLD_DI_LINKMAP, &map_);
}

LoadedObject LoadedObject::named(const char* name) {
    void* handle = open_loaded(name);
    if (handle == nullptr) fail(name != nullptr ? name : "the program", "is not loaded in this process");
    return LoadedObject(handle);
}

LoadedObject LoadedObject::holding(const void* address) {
    Dl_info info;
    void* map = nullptr;
    if (dladdr1(address, &info, &map, RTLD_DL_LINKMAP) == 0)
        fail(fmt::to_string(address), "no object of the dynamic loader's holds this address");
    return named(static_cast<link_map*>(map)->l_name);
}

uint64_t LoadedObject::unload_count() {
    uint64_t count = 0;
    for_each_object([&](const dl_phdr_info& info) {
        count = info.dlpi_subs;
        return true;
    });
    return count;
}

void* LoadedObject::retain() const { return open_loaded(map_->l_name); }

std::string LoadedObject::name() const { return is_program() ? program_invocation_name : map_->l_name; }

Blob LoadedObject::build_id() const {
    Blob id;
    for (const ElfW(Phdr) & segment : segments_of(*map_)) {
        if (segment.p_type != PT_NOTE) continue;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const Bytes notes(reinterpret_cast<const uint8_t*>(bias() + segment.p_vaddr), segment.p_memsz);
        object::for_each_note(Blob::copy_of({name()}, notes), kHostOrder, segment.p_align, "GNU",
                              NT_GNU_BUILD_ID, [&](const Blob& note) { id = note; });
    }
    return id;
}

std::optional<Blob> LoadedObject::open_file(const object::DebugFileFinder& finder) const {
    const Blob id = build_id();
    std::vector<std::string> paths{path_of_mapping(reinterpret_cast<uintptr_t>(map_->l_ld))};
    if (!id.empty()) {
        if (is_program()) paths.emplace_back("/proc/self/exe");
        std::ranges::move(finder.paths_by_build_id(id.bytes()), std::back_inserter(paths));
    }
    for (const std::string& path : paths) {
        std::error_code ignored;
        if (!std::filesystem::is_regular_file(path, ignored)) continue;
        Blob image = Blob::open(path);
        if (object::ElfFile::recognises(image) &&
            std::ranges::equal(object::ElfFile(image).build_id().bytes(), id.bytes()))
            return image;
    }
    return std::nullopt;
}

}  // namespace symtype::imports
