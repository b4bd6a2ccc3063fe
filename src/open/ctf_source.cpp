#include "open/ctf_source.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "ctf/declared_view.h"
#include "ctf/verify.h"
#include "open/listed_types.h"
#include "open/loaded_source.h"
#include "support/printable.h"
#include "symbols/name_binder.h"
#include "types/print/graph_dump.h"

namespace symtype {
namespace {

class CtfSource final : public TypeSource {
public:
    CtfSource(const Blob& image, const OpenOptions& options)
        : image_(image),
          options_(options),
          view_(std::make_shared<const ctf::DeclaredView>(open_ctf(image))) {
        // A linker that knows nothing of CTF leaves that of each object, and these need merging.
        const auto is_parent = [](const ctf::Archive::Entry& entry) { return !entry.dict.is_child(); };
        has_many_parents_ = std::ranges::count_if(archive().entries(), is_parent) > 1;
    }

    [[nodiscard]] std::string_view format() const override { return "CTF"; }
    std::shared_ptr<const TypeGraph> graph() override {
        if (is_merged()) return merged().graph;
        return view_;
    }
    [[nodiscard]] uint32_t scope_of(TypeId id) const override {
        if (is_merged()) return 0;
        return index_of(id) < view_->types().size() ? view_->types().stored_as(id).dict
                                                    : view_->entry(id).type.dict;
    }

    void assign_types(std::span<SymbolInfo> symbols) override {
        boost::unordered_flat_map<std::pair<std::string_view, uint64_t>, std::vector<SymbolInfo*>> wanted;
        for (SymbolInfo& symbol : symbols) {
            if (!symbol.typed())
                wanted[{without_version(symbol.name), symbol.placement->address}].push_back(&symbol);
        }
        const object::ElfFile* elf = archive().elf();
        const dwarf::FileResult in_view = is_bound() ? dwarf::FileResult() : definitions();
        const dwarf::FileResult& listed = is_bound() ? merged().loader.inputs().front().dwarf : in_view;
        const std::shared_ptr<const TypeGraph> types = is_bound() ? graph() : view_;
        for (const TypedSymbol& typed : bind_by_name(elf, listed, *types)) {
            const auto found = wanted.find({typed.name, typed.symbol.value});
            if (typed.definition == nullptr || found == wanted.end()) continue;
            for (SymbolInfo* symbol : found->second) {
                if (typed.symbol.in_section() && elf->section(typed.symbol.section).name != symbol->section)
                    continue;
                symbol->graph = types;
                symbol->type = typed.definition->type;
                symbol->scope = typed.definition->unit;
                symbol->format = format();
            }
        }
    }

    void define(std::span<SymbolInfo> symbols) override {
        options_.binds_forwards = true;
        assign_types(symbols);
    }

    /// The generic listing, under a heading for each dict.
    void dump_raw(std::span<const TypeId> types, TextOutput& out) override {
        if (is_merged() || archive().entries().size() == 1) return TypeSource::dump_raw(types, out);
        std::optional<uint32_t> shown;
        for (const TypeId id : types) {
            const uint32_t dict = scope_of(id);
            if (std::exchange(shown, dict) != dict)
                out << "dict '" << printable(archive().entries()[dict].name) << "'\n";
            write_listing(*view_, std::span(&id, 1), out);
        }
    }

private:
    [[nodiscard]] const ctf::Archive& archive() const { return view_->types().archive(); }

    [[nodiscard]] bool is_bound() const { return options_.binds_forwards && archive().entries().size() > 1; }
    [[nodiscard]] bool is_merged() const { return has_many_parents_ || is_bound(); }

    const LoadedTypes& merged() {
        if (!merged_) merged_.emplace(image_, options_, nullptr, true);
        return *merged_;
    }

    [[nodiscard]] dwarf::FileResult definitions() const {
        dwarf::FileResult file;
        for (const ctf::Archive::Entry& entry : archive().entries())
            file.unit_names.emplace_back(entry.dict.unit_name());
        // In a kernel's archive, the names in other children are those of modules.
        const auto own =
            static_cast<size_t>(std::ranges::find(file.unit_names, "vmlinux") - file.unit_names.begin());
        for (uint32_t id = view_->types().size(); id < view_->size(); ++id) {
            const ctf::SymbolEntry& entry = view_->entry(TypeId{id});
            if (own < file.unit_names.size() && entry.type.dict != own) continue;
            const Type declaration = view_->type(TypeId{id});
            Definition& definition = file.definitions.emplace_back(Definition{.name = declaration.name,
                                                                              .type = declaration.target,
                                                                              .unit = entry.type.dict,
                                                                              .kind = declaration.kind});
            note_listing(definition, entry, view_->tables());
        }
        return file;
    }

    Blob image_;
    OpenOptions options_;
    std::shared_ptr<const ctf::DeclaredView> view_;
    bool has_many_parents_ = false;
    std::optional<LoadedTypes> merged_;
};

}  // namespace

bool has_ctf(const Blob& image) {
    return object::ElfFile::recognises(image) ? ctf::Archive::is_in(object::ElfFile(image))
                                              : ctf::Archive::recognises(image);
}

std::unique_ptr<TypeSource> open_ctf_source(const Blob& image, const OpenOptions& options) {
    return std::make_unique<CtfSource>(image, options);
}

CtfVerdict verify_ctf(const Blob& image) {
    CtfVerdict verdict;
    try {
        const ctf::View view(open_ctf(image));
        for (uint32_t dict = 0; dict < view.archive().entries().size(); ++dict)
            verdict.type_count += view.record_count(dict);
        verdict.problems = ctf::verify(view);
    } catch (const ctf::OtherFormat&) {
        throw;
    } catch (const Error& error) {
        verdict.problems.emplace_back(error.what());
    }
    const std::string prefix = image.origin().file + ": ";  // the caller names the file
    for (std::string& problem : verdict.problems) {
        if (problem.starts_with(prefix)) problem.erase(0, prefix.size());
    }
    return verdict;
}

}  // namespace symtype
