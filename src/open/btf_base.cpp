#include "open/btf_base.h"

#include <filesystem>
#include <sys/utsname.h>

#include "btf/base_check.h"
#include "kernel/image.h"

namespace symtype {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRunningKernel = "/sys/kernel/btf/vmlinux";

std::string release_of(const Blob& module) {
    return object::ElfFile::recognises(module) ? kernel::release_of_module(object::ElfFile(module)) : "";
}

std::string running_release() {
    utsname system{};
    return uname(&system) == 0 ? system.release : "";
}

/// Those that need no decompression come first.
std::vector<fs::path> evident_places(const std::string& file, const std::string& release) {
    std::error_code ignored;
    const fs::path folder = fs::weakly_canonical(fs::absolute(file), ignored).parent_path();
    if (release.empty() || release.find('/') != std::string::npos) return {folder / "vmlinux"};
    std::vector<fs::path> places;
    const auto add_in_each_ancestor = [&](std::initializer_list<std::string> names) {
        for (fs::path ancestor = folder;; ancestor = ancestor.parent_path()) {
            for (const std::string& name : names) places.push_back(ancestor / name);
            if (!ancestor.has_relative_path()) break;
        }
    };
    add_in_each_ancestor({"vmlinux"});
    if (release == running_release()) places.emplace_back(kRunningKernel);
    add_in_each_ancestor({"boot/vmlinux-" + release, "usr/lib/debug/boot/vmlinux-" + release,
                          "usr/lib/debug/lib/modules/" + release + "/vmlinux",
                          "lib/modules/" + release + "/build/vmlinux"});
    add_in_each_ancestor({"boot/vmlinuz-" + release, release + "/vmlinuz", release + "/vmlinuz.unsigned",
                          "lib/modules/" + release + "/vmlinuz"});
    return places;
}

std::string compare_releases(const std::string& module_release, const Blob& kernel_image) {
    if (module_release.empty()) return {};
    const std::string release = kernel_image.origin().file == kRunningKernel
                                    ? running_release()
                                    : kernel::release_of_kernel(kernel_image);
    if (release.empty() || release == module_release) return {};
    return fmt::format("it was built for Linux {}, but the base is Linux {}", module_release, release);
}

}  // namespace

BtfBase find_btf_base(const Blob& image, const BtfSections& sections, std::span<const std::string> paths) {
    const std::string release = release_of(image);
    const bool distilled = !sections.distilled_base.empty();
    if (!paths.empty()) {
        std::vector<Blob> images;
        for (const std::string& path : paths) images.push_back(unpack_file(path));
        // A distilled base is there so that a module fits other releases.
        return {open_btf_bases(images), distilled ? "" : compare_releases(release, images.front())};
    }
    BtfBase misfit;
    for (const fs::path& place : evident_places(image.origin().file, release)) {
        std::error_code ignored;
        if (!fs::is_regular_file(place, ignored)) continue;
        try {
            const Blob candidate = unpack_file(place);
            if (!compare_releases(release, candidate).empty()) continue;
            BtfBase base{open_btf(candidate, nullptr), {}};
            if (distilled || !btf::find_base_mismatch(btf::File(sections.btf, base.file))) return base;
            if (!misfit.file) misfit = base;
        } catch (const Error&) {
            continue;  // only a guess, so one that is unreadable or has no BTF is no error
        }
    }
    return misfit;
}

MissingBase::MissingBase(const Blob& image)
    : Error(fmt::format(
          "{}: this is split BTF, and its base was not found: name the vmlinux or vmlinuz{}{} with --base",
          image.origin().file, release_of(image).empty() ? "" : " of Linux ", release_of(image))) {}

}  // namespace symtype
