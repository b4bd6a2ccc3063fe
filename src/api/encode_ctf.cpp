#include "api/encode_ctf.h"

#include <deque>

#include "ctf/archive_writer.h"
#include "ctf/array_counts.h"
#include "ctf/array_order.h"
#include "ctf/simplify.h"
#include "symbols/ctf_symbols.h"
#include "symbols/every_symbol.h"
#include "symbols/name_binder.h"
#include "symbols/symbol_names.h"

namespace symtype {
namespace {

/// Whether it is a module or vmlinux.
bool is_part_of_kernel(const TypeLoader::Input& input) {
    const object::ElfFile* elf = input.files.program.get();
    if (elf == nullptr) return false;
    return elf->find_section(".gnu.linkonce.this_module") != nullptr ||
           (!elf->relocatable() && elf->find_section(".init.text") != nullptr &&
            elf->find_section("__param") != nullptr);
}

/// As the kernel names a module: dm_crypt for drivers/md/dm-crypt.ko.xz. Any other file keeps its own name.
std::string name_of_file(const TypeLoader::Input& input) {
    std::string name(base_name(input.image.origin().file));
    if (!is_part_of_kernel(input)) return name;
    if (!input.files.program->relocatable()) return "vmlinux";
    name.resize(std::min(name.size(), name.find('.')));
    std::ranges::replace(name, '-', '_');
    return name;
}

class CtfLinker {
public:
    CtfLinker(const CtfRequest& request, const TypeLoader& loader, Deduplicator::Result result)
        : request_(request),
          inputs_(loader.inputs()),
          graph_(std::move(result.graph)),
          per_file_(request.children == CtfRequest::Children::Automatic
                        ? std::ranges::any_of(inputs_, is_part_of_kernel)
                        : request.children == CtfRequest::Children::File),
          archive_options_{request.parent_name, {}, request.loading.jobs, request.uncompressed} {
        take_units(result.units);
    }

    OwnedGraph& graph() { return graph_; }

    std::vector<uint8_t> link() {
        const object::ElfFile* target = request_.target.get();
        std::optional<ctf::DynamicSymbols> dynamic;
        if (target != nullptr) {
            if (Target{target->order(), target->encoding().word_size} != graph_.built_for)
                fail(target->name(), "its byte order or word size is not that of the types");
            // A kernel that can be relocated has a .dynsym, with nothing in it.
            const object::Section* table = target->find_section_of_type(SHT_DYNSYM);
            if (table != nullptr && !std::ranges::any_of(inputs_, is_part_of_kernel))
                dynamic.emplace(*target, *table);
        }
        const std::vector<ctf::LinkSymbol> symbols = list_symbols(dynamic ? &*dynamic : nullptr);
        const ctf::Placement placement = ctf::place(graph_, units_, symbols, {request_.sharing, per_file_});
        const ctf::DictWriter writer(graph_, placement.parent, dynamic ? &*dynamic : nullptr,
                                     request_.inputs.size() == 1 ? request_.inputs.front() : "the inputs");
        return ctf::write_archive(writer, placement, graph_.built_for, archive_options_);
    }

private:
    void take_units(std::span<Deduplicator::UnitResult> units) {
        unit_of_definition_.resize(inputs_.size());
        for (size_t index = 0; index < units.size(); ++index) {
            const UnitKey key = units[index].key;
            const TypeLoader::Input& input = inputs_[key.input];
            if (!per_file_ || index == 0 || units[index - 1].key.input != key.input) {
                const std::string& unit_name = input.dwarf.unit_names[key.unit];
                archive_options_.child_names.push_back(per_file_ || unit_name.empty() ? name_of_file(input)
                                                                                      : unit_name);
            }
            units_.push_back({static_cast<uint32_t>(archive_options_.child_names.size() - 1),
                              std::move(units[index].types)});
            std::vector<uint32_t>& of_definitions = unit_of_definition_[key.input];
            of_definitions.insert(of_definitions.end(), units[index].symbols.size(),
                                  static_cast<uint32_t>(index));
        }
    }

    void add_symbols(size_t index, std::vector<InputSymbol>& out) {
        const TypeLoader::Input& input = inputs_[index];
        const object::ElfFile* elf = input.files.program.get();
        const std::vector<TypedSymbol> bound = input.files.debug
                                                   ? SymbolBinder(input.files).bind(input.dwarf, graph_)
                                                   : bind_by_name(elf, input.dwarf, graph_);
        const bool sizes_are_exact =
            elf != nullptr && ctf::Producers(input.files.debug ? *input.files.debug : *elf).only_gcc();
        for (const auto& [symbol, source_name, definition] : bound) {
            InputSymbol& added = out.emplace_back(InputSymbol{symbol, source_name});
            added.is_linked = elf != nullptr && !elf->relocatable() && symbol.defined();
            if (definition == nullptr) continue;
            if (symbol.name.empty())
                added.symbol.name = added.source_name =
                    listed_names_.emplace_back(graph_.name(definition->name));
            added.type = sizes_are_exact && is_data(symbol)
                             ? array_counter_.complete(definition->type, symbol.size)
                             : definition->type;
            added.unit =
                unit_of_definition_[index][static_cast<size_t>(definition - input.dwarf.definitions.data())];
        }
        input.image.evict();
    }

    [[nodiscard]] std::vector<ctf::LinkSymbol> list_symbols(const ctf::DynamicSymbols* dynamic) {
        std::vector<ctf::LinkSymbol> listed;
        // The inputs are one program, with one meaning for each global name, unless each has its own child.
        const size_t step = per_file_ && dynamic == nullptr ? 1 : inputs_.size();
        for (size_t first = 0; first < inputs_.size(); first += step) {
            std::vector<InputSymbol> defined;
            for (size_t index = first; index < first + step; ++index) add_symbols(index, defined);
            const CtfSymbols symbols(defined, step == inputs_.size() ? request_.target.get() : nullptr);
            std::ranges::copy(
                dynamic != nullptr ? symbols.following(*dynamic, request_.variables) : symbols.all(),
                std::back_inserter(listed));
        }
        return listed;
    }

    const CtfRequest& request_;
    std::span<const TypeLoader::Input> inputs_;
    OwnedGraph graph_;
    ctf::ArrayCounter array_counter_{graph_};
    bool per_file_;
    ctf::ArchiveOptions archive_options_;
    std::vector<ctf::LinkUnit> units_;
    std::deque<std::string> listed_names_;                   ///< Of the definitions that have no symbol.
    std::vector<std::vector<uint32_t>> unit_of_definition_;  ///< By input.
};

}  // namespace

CtfOutput encode_ctf(CtfRequest request) {
    if (request.parent_name.empty()) throw Error("the parent dict needs a name");
    ctf::Simplifier simplifier;
    request.loading.prepare = [&](Unit& unit) { simplifier.prepare(unit); };
    request.loading.make_policy = every_symbol_policy;
    request.loading.is_link = true;
    TypeLoader loader = request.image ? TypeLoader(*request.image, request.loading)
                                      : TypeLoader(request.inputs, request.loading);
    const auto is_btf = [](const TypeLoader::Input& input) { return !input.files.debug && !input.is_ctf; };
    if (request.loading.base && std::ranges::none_of(loader.inputs(), is_btf))
        throw Error("CTF cannot rest on a base: give the kernel and its modules together as inputs");
    CtfLinker linker(request, loader, loader.finish({.list_unit_types = true}));
    CtfOutput output;
    output.losses = simplifier.finish(linker.graph());
    output.ctf = linker.link();
    return output;
}

void write_ctf_into(const object::ElfFile& target, const std::string& path, std::vector<uint8_t> ctf) {
    object::ElfEditor editor(target);
    // libctf reads words in place. A linker that merely concatenates sections then keeps each aligned too.
    constexpr uint64_t kAlignment = 8;
    editor.put_data_section(ctf::kSectionName, std::move(ctf), kAlignment);
    for (const object::Section& section : target.sections()) {
        // `ld -r` leaves a second one.
        if (section.name == ctf::kSectionName && &section != target.find_section(ctf::kSectionName))
            editor.set_contents(section.index, {});
    }
    ctf::Producers(target).note_source_order(target, editor);
    editor.write(path);
}

}  // namespace symtype
