#include "import/linux/module_layout.h"

#include <algorithm>

#include "kernel/module_versions.h"
#include "types/query/layout.h"
#include "types/query/type_names.h"

namespace symtype::imports {
namespace {

std::vector<TypeId> definitions_of(const TypeGraph& graph, std::string_view name) {
    std::vector<TypeId> found = find_types(graph, TypeName(name));
    std::erase_if(found, [&](TypeId id) { return !graph.size_of(id); });
    return found;
}

class Offsets {
public:
    Offsets(const TypeGraph& graph, TypeId record, std::string_view file)
        : layout_(layout_of(graph, record, true, file)), name_(graph.name_of(record)), file_(file) {}

    [[nodiscard]] uint64_t size() const { return layout_.size; }

    /// Of a member that has at least this many bytes.
    [[nodiscard]] std::optional<uint32_t> find(std::string_view path, uint64_t bytes) const {
        for (const LayoutRow& row : layout_.rows) {
            const Field& field = row.field;
            if (row.role == LayoutRow::Role::Member && row.path == path && field.bit_size >= bits_in(bytes) &&
                field.bit_end() <= bits_in(size()))
                return static_cast<uint32_t>(field.bit_offset / 8);
        }
        return std::nullopt;
    }

    [[nodiscard]] uint32_t at(std::string_view path, uint64_t bytes) const {
        const std::optional<uint32_t> offset = find(path, bytes);
        if (!offset) fail(file_, "its struct {} has no member {} of the kind that a gate needs", name_, path);
        return *offset;
    }

private:
    Layout layout_;
    std::string_view name_;
    std::string_view file_;
};

uint64_t enumerator(const TypeGraph& graph, std::string_view name, std::string_view file) {
    std::vector<Member> scratch;
    for (const TypeId id : find_enumerator(graph, name)) {
        for (const Member& member : graph.members(id, scratch)) {
            if (graph.name(member.name) == name) return member.value;
        }
    }
    fail(file, "its types lack {}, which a gate needs", name);
}

}  // namespace

ModuleLayout read_module_layout(TypedFile& kernel, const Importer& importer) {
    std::vector<TypeId> found;
    TypeSource* source = kernel.first_source([&](TypeSource& each) {
        found = definitions_of(*each.graph(), "struct module");
        return !found.empty();
    });
    if (source == nullptr) fail(kernel.name(), "its types lack struct module, which a gate needs");
    const std::shared_ptr<const TypeGraph> graph = source->graph();
    const uint64_t size = importer.elf().contents(importer.this_module()).size();
    const auto fitting = std::ranges::find_if(found, [&](TypeId id) { return graph->size_of(id) == size; });
    if (fitting == found.end()) {
        fail(importer.elf().name(),
             "was built for another configuration than {}: struct module has {} bytes, not {}", kernel.name(),
             size, graph->size_of(found.front()).value_or(0));
    }

    const Offsets module(*graph, *fitting, kernel.name());
    ModuleLayout layout{.state = module.at("state", 4),
                        .name = module.at("name", kernel::ModuleVersions::kLongestName + 1),
                        .init = module.at("init", 8),
                        .exit = module.find("exit", 8)};
    const std::vector<TypeId> memory = definitions_of(*graph, "struct module_memory");
    if (memory.empty()) {  // before Linux 6.4
        layout.rodata_base = module.at("core_layout.base", 8);
        layout.rodata_size = module.at("core_layout.size", 4);
        return layout;
    }
    const Offsets region(*graph, memory.front(), kernel.name());
    const uint64_t within = enumerator(*graph, "MOD_RODATA", kernel.name()) * region.size();
    const auto start = static_cast<uint32_t>(module.at("mem", within + region.size()) + within);
    layout.rodata_base = start + region.at("base", 8);
    layout.rodata_size = start + region.at("size", 4);
    return layout;
}

}  // namespace symtype::imports
