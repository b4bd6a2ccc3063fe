#include "import/linux/setting.h"

#include <algorithm>

#include "kernel/image.h"

namespace symtype::imports {
namespace {

void check_belongs(const Importer& importer, const Provider& provider) {
    const std::string& file = provider.file().name();
    if (provider.elf().machine() != importer.elf().machine())
        fail(file, "was built for another machine than {}", importer.elf().name());
    if (provider.name() == importer.name()) fail(file, "has the name of the importer itself");
    const std::string ours = kernel::release_of_module(importer.elf());
    const std::string theirs = provider.is_kernel() ? kernel::release_of_kernel(provider.file().image())
                                                    : kernel::release_of_module(provider.elf());
    if (ours != theirs)
        fail(importer.elf().name(), "was built for Linux '{}', but {} belongs to '{}'", ours, file, theirs);
    for (const auto& [name, crc] : importer.versions().entries()) {
        const kernel::Export* entry = provider.find_export(name);
        if (entry != nullptr && entry->crc != crc)
            fail(importer.elf().name(), "was built for another build of {}: the versions of {} differ", file,
                 name);
    }
}

const Provider& checked_kernel(const Importer& importer, const std::deque<Provider>& providers) {
    for (const Provider& provider : providers) {
        check_belongs(importer, provider);
        if (std::ranges::count(providers, provider.name(), &Provider::name) > 1)
            fail(provider.file().name(), "{} is named twice as a provider", provider.name());
    }
    const auto kernel = std::ranges::find_if(providers, &Provider::is_kernel);
    if (kernel == providers.end())
        fail(importer.elf().name(),
             "name its kernel's vmlinux too, even if all its imports are from modules");
    return *kernel;
}

}  // namespace

Setting::Setting(const Blob& image, std::span<TypedFile> files, std::optional<Route> wish)
    : importer(image),
      providers(files.begin(), files.end()),
      kernel(checked_kernel(importer, providers)),
      layout(read_module_layout(kernel.file(), importer)),
      route(choose_route(kernel, wish)) {}

}  // namespace symtype::imports
