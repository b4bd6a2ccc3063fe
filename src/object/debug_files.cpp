#include "object/debug_files.h"

#include <algorithm>
#include <filesystem>
#include <libdeflate.h>
#include <optional>

#include "object/xcoff/image.h"
#include "support/cursor.h"
#include "support/decompress.h"

namespace symtype::object {
namespace {

namespace fs = std::filesystem;

std::string hex(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

/// The folder that the file is really in, after links.
fs::path folder_of(const ElfFile& file) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(file.name()), ignored).parent_path();
}

/// Where Debian keeps the debug file of a kernel or a module, under a root. No link leads there.
std::optional<std::string> kernel_debug_path(const ElfFile& file) {
    std::error_code ignored;
    const std::string path = fs::weakly_canonical(fs::absolute(file.name()), ignored);
    constexpr std::string_view kImage = "/vmlinuz-";
    if (const size_t image = path.rfind(kImage); image != std::string::npos)
        return "/boot/vmlinux-" + path.substr(image + kImage.size());
    const size_t start = path.rfind("/lib/modules/");
    const size_t end = path.rfind(".ko");
    if (start == std::string::npos || end == std::string::npos || end < start) return std::nullopt;
    return path.substr(start, end - start) + ".ko";
}

/// The first of `paths` that exists and that `belongs`.
DebugFileFinder::Result open_first(const std::vector<std::string>& paths, const ElfFile& owner,
                                   auto belongs) {
    DebugFileFinder::Result result;
    for (const std::string& path : paths) {
        std::error_code ignored;
        if (!fs::is_regular_file(path, ignored) || fs::equivalent(path, owner.name(), ignored)) continue;
        auto candidate = std::make_shared<const ElfFile>(decompress_if_packed(Blob::open(path)));
        if (belongs(*candidate)) return {std::move(candidate), {}};
        result.why_not = fmt::format("{} is from another build", path);
    }
    return result;
}

struct SupplementLink {
    std::string name;
    std::string id;
};

SupplementLink read_debug_sup(const ElfFile& file) {
    const Section* section = file.find_section(".debug_sup");
    if (section == nullptr) return {};
    const Blob contents = file.contents(*section);
    Cursor cursor(contents, file.order(), 3);  // past the version and is_supplementary
    const std::string_view name = cursor.c_string();
    return {std::string(name), std::string(as_text(cursor.take(cursor.uleb())))};
}

SupplementLink read_supplement_link(const ElfFile& file) {
    const Section* section = file.find_section(".gnu_debugaltlink");
    if (section == nullptr) return read_debug_sup(file);
    const Blob contents = file.contents(*section);
    const std::string_view name = contents.string_at(0);
    return {std::string(name), std::string(as_text(contents.bytes().subspan(name.size() + 1)))};
}

}  // namespace

DebugFileFinder::DebugFileFinder(std::vector<std::string> roots) : roots_(std::move(roots)) {
    roots_.emplace_back("/usr/lib/debug");
}

std::vector<std::string> DebugFileFinder::paths_by_build_id(Bytes id) const {
    std::vector<std::string> paths;
    if (id.size() < 2) return paths;
    for (const std::string& root : roots_) {
        paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, hex(id.first(1)), hex(id.subspan(1))));
    }
    return paths;
}

DebugFileFinder::Result DebugFileFinder::find_separate(const ElfFile& stripped) const {
    if (is_xcoff(stripped)) return {nullptr, why_xcoff_lacks_dwarf(stripped)};
    const Blob id = stripped.build_id();
    std::vector<std::string> paths = paths_by_build_id(id.bytes());
    std::string sought = id.empty() ? "" : fmt::format("no debug file has its build id, {}", hex(id.bytes()));
    if (const auto path = id.empty() ? std::nullopt : kernel_debug_path(stripped)) {
        for (const std::string& root : roots_) paths.push_back(root + *path);
    }
    uint32_t checksum = 0;
    if (const Section* section = stripped.find_section(".gnu_debuglink")) {
        const Blob link = stripped.contents(*section);
        const std::string_view name = link.string_at(0);
        checksum = Cursor(link, stripped.order(), align_up(name.size() + 1, 4)).u32();
        const fs::path folder = folder_of(stripped);
        paths.insert(paths.end(), {folder / name, folder / ".debug" / name});
        for (const fs::path root : roots_) {
            paths.insert(paths.end(), {root / folder.relative_path() / name, root / name});
        }
        sought = fmt::format("its debug file, {}, was not found", name);
    }
    Result result = open_first(paths, stripped, [&](const ElfFile& candidate) {
        if (!id.empty()) return std::ranges::equal(candidate.build_id().bytes(), id.bytes());
        return libdeflate_crc32(0, candidate.image().data(), candidate.image().size()) == checksum;
    });
    if (!result.file && result.why_not.empty()) result.why_not = sought;
    return result;
}

std::shared_ptr<const ElfFile> DebugFileFinder::find_supplement(const ElfFile& file) const {
    const SupplementLink link = read_supplement_link(file);
    if (link.name.empty()) return nullptr;
    std::vector<std::string> paths = paths_by_build_id(as_bytes(link.id));
    const fs::path folder = folder_of(file);
    paths.insert(paths.end(), {folder / link.name, folder / fs::path(link.name).filename()});
    // Packages name it by its installed path, which is wrong wherever they were only unpacked.
    if (const size_t dwz = link.name.find("/.dwz/"); dwz != std::string::npos) {
        for (const std::string& root : roots_) paths.push_back(root + link.name.substr(dwz));
        paths.push_back((folder / "../..").string() + link.name.substr(dwz));
    }
    const Result result = open_first(paths, file, [&](const ElfFile& candidate) {
        return as_text(candidate.build_id().bytes()) == link.id || read_debug_sup(candidate).id == link.id;
    });
    if (!result.file) {
        fail(file.name(), "part of its DWARF is in {}, {}", link.name,
             result.why_not.empty() ? "which was not found" : "but " + result.why_not);
    }
    return result.file;
}

}  // namespace symtype::object
