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

constexpr std::string_view kFormat = "CTF";

/// Gives the symbols the types of what the CTF lists under their names.
void bind_listed(const object::ElfFile* elf, const dwarf::FileResult& listed,
                 const std::shared_ptr<const TypeGraph>& types, std::span<SymbolInfo> symbols) {
    boost::unordered_flat_map<std::pair<std::string_view, uint64_t>, std::vector<SymbolInfo*>> wanted;
    for (SymbolInfo& symbol : symbols) {
        if (!symbol.typed())
            wanted[{without_version(symbol.name), symbol.placement->address}].push_back(&symbol);
    }
    for (const TypedSymbol& typed : bind_by_name(elf, listed, *types)) {
        const auto found = wanted.find({typed.name, typed.symbol.value});
        if (typed.definition == nullptr || found == wanted.end()) continue;
        for (SymbolInfo* symbol : found->second) {
            if (typed.symbol.in_section() && elf->section(typed.symbol.section).name != symbol->section)
                continue;
            symbol->graph = types;
            symbol->type = typed.definition->type;
            symbol->scope = typed.definition->unit;
            symbol->format = kFormat;
        }
    }
}

/// All the dicts, copied into one graph in which each one's symbols lead to its own definitions.
class MergedCtf final : public TypeSource {
public:
    /// With `stored`, symbols whose forwards need not be bound get their types from that, which is quicker.
    MergedCtf(Blob image, OpenOptions options, std::unique_ptr<TypeSource> stored = nullptr)
        : image_(std::move(image)), options_(std::move(options)), stored_(std::move(stored)) {}

    [[nodiscard]] std::string_view format() const override { return kFormat; }
    std::shared_ptr<const TypeGraph> graph() override { return loaded().graph; }

    void assign_types(std::span<SymbolInfo> symbols) override {
        if (stored_) return stored_->assign_types(symbols);
        define(symbols);
    }
    void define(std::span<SymbolInfo> symbols) override {
        const TypeLoader::Input& input = loaded().loader.inputs().front();
        bind_listed(input.files.program.get(), input.dwarf, graph(), symbols);
    }

private:
    const LoadedTypes& loaded() {
        if (!loaded_) loaded_.emplace(image_, options_, nullptr, true);
        return *loaded_;
    }

    Blob image_;
    OpenOptions options_;
    std::unique_ptr<TypeSource> stored_;
    std::optional<LoadedTypes> loaded_;
};

/// The dicts as they are stored.
class ViewedCtf final : public TypeSource {
public:
    ViewedCtf(std::shared_ptr<const ctf::Archive> archive, std::unique_ptr<TypeSource> merged)
        : view_(std::make_shared<const ctf::DeclaredView>(std::move(archive))), merged_(std::move(merged)) {}

    [[nodiscard]] std::string_view format() const override { return kFormat; }
    std::shared_ptr<const TypeGraph> graph() override { return view_; }
    [[nodiscard]] uint32_t scope_of(TypeId id) const override {
        return index_of(id) < view_->types().size() ? view_->types().stored_as(id).dict
                                                    : view_->entry(id).type.dict;
    }

    void assign_types(std::span<SymbolInfo> symbols) override {
        bind_listed(archive().elf(), definitions(), view_, symbols);
    }
    void define(std::span<SymbolInfo> symbols) override {
        (archive().entries().size() == 1 ? *this : *merged_).assign_types(symbols);
    }

    /// The generic listing, under a heading for each dict.
    void dump_raw(std::span<const TypeId> types, TextOutput& out) override {
        if (archive().entries().size() == 1) return TypeSource::dump_raw(types, out);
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

    std::shared_ptr<const ctf::DeclaredView> view_;
    std::unique_ptr<TypeSource> merged_;  ///< It reads nothing until it is asked.
};

}  // namespace

bool has_ctf(const Blob& image) {
    return object::ElfFile::recognises(image) ? ctf::Archive::is_in(object::ElfFile(image))
                                              : ctf::Archive::recognises(image);
}

std::unique_ptr<TypeSource> open_ctf_source(const Blob& image, const OpenOptions& options) {
    const std::shared_ptr<const ctf::Archive> archive = open_ctf(image);
    auto merged = std::make_unique<MergedCtf>(image, options);
    if (options.binds_forwards && archive->entries().size() > 1) return merged;
    auto viewed = std::make_unique<ViewedCtf>(archive, std::move(merged));
    // A linker that knows nothing of CTF leaves that of each object, and these need merging.
    if (archive->parent_count() > 1) return std::make_unique<MergedCtf>(image, options, std::move(viewed));
    return viewed;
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
