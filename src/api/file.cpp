// TypedFile is lazy, searches anew for each question, and serves one thread. So it is asked, under a lock,
// only to fill indexes, which never change afterwards. Each index has two depths: what the cheapest format
// says, and what DWARF adds. The second is made only once the first has lacked an answer.

#include "api/symbol_list.h"
#include "ctf/declared_view.h"
#include "ctf/symbol_lookup.h"
#include "open/btf_input.h"
#include "support/index_on_demand.h"
#include "symbols/mangled_names.h"
#include "symbols/symbol_names.h"
#include "symbols/symbol_search.h"
#include "types/query/name_index.h"

namespace symtype::api {
namespace {

using detail::Graph;
using detail::SymbolList;

/// An index of a kernel's BTF costs as much as ten searches or more, and many users have a single question.
constexpr size_t kSearchesBeforeIndex = 4;

enum class Depth : uint8_t { Cheapest, Dwarf };

/// The CTF of a linked file says outright what type each exported symbol has. That spares binding them, and
/// inflating the dicts that list none.
class ExportedCtf {
public:
    /// Null for any other file.
    static std::unique_ptr<ExportedCtf> open(const Blob& image) {
        if (!object::ElfFile::recognises(image)) return nullptr;
        auto elf = std::make_shared<const object::ElfFile>(image);
        const object::Section* table = elf->find_section_of_type(SHT_DYNSYM);
        if (table == nullptr || has_btf(*elf) || !ctf::Archive::is_in(*elf)) return nullptr;
        const auto archive = std::make_shared<const ctf::Archive>(elf, ctf::Archive::Scope::Symbols);
        if (archive->symbol_table() != table || archive->parent_count() != 1) return nullptr;
        return std::make_unique<ExportedCtf>(archive);
    }

    explicit ExportedCtf(const std::shared_ptr<const ctf::Archive>& archive)
        : graph_(std::make_shared<const ctf::View>(archive), "CTF", archive->origin().file),
          lookup_(*archive) {}

    [[nodiscard]] Type by_index(uint32_t index) const { return type_of(lookup_.by_index(index)); }
    [[nodiscard]] Type by_name(std::string_view name) const {
        const ctf::SymbolEntry* entry = lookup_.by_name(name);
        if (entry == nullptr) return {};
        const std::vector<Type>& types = by_entry_.get(mutex_, [&] { return type_entries(); });
        return types[static_cast<size_t>(entry - lookup_.tables().entries().data())];
    }

private:
    [[nodiscard]] Type type_of(ctf::TypeRef type) const {
        return type ? graph_.reach(graph_.dicts->find(type), type.dict) : Type();
    }

    /// A variable section's entry gets none: it may be one of several statics.
    [[nodiscard]] std::unique_ptr<std::vector<Type>> type_entries() const {
        auto types = std::make_unique<std::vector<Type>>();
        for (const ctf::SymbolEntry& entry : lookup_.tables().entries())
            types->push_back(entry.source != ctf::SymbolEntry::Source::Variables ? type_of(entry.type)
                                                                                 : Type());
        return types;
    }

    Graph graph_;
    ctf::SymbolLookup lookup_;
    mutable std::mutex mutex_;
    Lazy<std::vector<Type>> by_entry_;
};

/// One format's graph. Its source is asked only what needs no lock.
struct SourceTypes {
    const TypeSource* source = nullptr;  ///< Null if the file lacks the format.
    const Graph* graph = nullptr;
    IndexOnDemand<TypeNameIndex> names{kSearchesBeforeIndex};

    [[nodiscard]] Type type(TypeId id) const {
        return detail::Access::make_type(graph, index_of(id), source->scope_of(id));
    }
};

/// What a name alone means: a global in its default version, or else a static, or else an older version.
int precedence(const Symbol& symbol) {
    return is_old_version(symbol.name) ? 0 : symbol.binding == "local" ? 1 : 2;
}

std::vector<const Symbol*> of_highest_precedence(std::vector<const Symbol*> symbols) {
    int highest = 0;
    for (const Symbol* symbol : symbols) highest = std::max(highest, precedence(*symbol));
    std::erase_if(symbols, [&](const Symbol* symbol) { return precedence(*symbol) != highest; });
    return symbols;
}

/// Unequal nodes may differ only in the names of parameters, and in CTF one node may lead to other structs
/// in each scope.
bool are_alike(const std::vector<const Symbol*>& symbols) {
    std::vector<Type> seen{symbols.front()->type};
    for (const Symbol* symbol : symbols) {
        const Type type = symbol->type;
        const auto is_same = [&](Type other) {
            return other == type && detail::Access::scope_of(other) == detail::Access::scope_of(type);
        };
        if (std::ranges::any_of(seen, is_same)) continue;
        if (!type || !seen.front() || !compare(seen.front(), type).empty()) return false;
        seen.push_back(type);
    }
    return true;
}

bool is_defined(Type type) {
    const Type core = type.resolved();
    return !detail::Access::graph_of(core).types->type(detail::Access::id_of(core)).has(Flag::Incomplete);
}

}  // namespace

class detail::FileState {
public:
    FileState(const Blob& packed, const OpenOptions& public_options)
        : image(unpack_image(packed)),
          options{.bases = public_options.bases,
                  .debug_roots = public_options.debug_dirs,
                  .dwarf_only = public_options.dwarf_only,
                  .whole_graph = true,
                  .jobs = std::max(public_options.jobs, 1U)},
          exported(options.dwarf_only ? nullptr : ExportedCtf::open(image)) {
        if (!exported) file();  // throws if it has no types
    }

    [[nodiscard]] const std::string& name() const { return image.origin().file; }

    const SymbolList& symbols(Depth depth) {
        const SymbolList& cheap = symbols_.get(
            mutex_, [&] { return std::make_unique<SymbolList>(file().list_symbols(std::nullopt), graphs_); });
        if (depth == Depth::Cheapest || cheap.is_settled() || file().primary().format() == "DWARF")
            return cheap;
        return deep_symbols_.get(mutex_, [&] {
            std::vector<SymbolInfo> infos = cheap.infos();
            const auto unplaced = std::ranges::find_if(infos, [](auto& info) { return !info.placement; });
            file().assign_types(std::span(infos.begin(), unplaced));
            return std::make_unique<SymbolList>(std::move(infos), graphs_);
        });
    }

    /// A list of the cheapest depth that has at least this name's symbols.
    const SymbolList& symbols_including(std::string_view wanted) {
        if (const SymbolList* all = symbols_.if_made()) return *all;
        const std::scoped_lock lock(mutex_);
        if (searched_.size() == kSearchesBeforeIndex || !file().can_list_one_name())
            return symbols(Depth::Cheapest);
        return searched_.emplace_back(file().list_symbols(without_version(wanted)), graphs_);
    }

    /// The symbols of this name, in any version unless it states one.
    std::vector<const Symbol*> select(const SymbolList& list, std::string_view wanted) {
        std::vector<const Symbol*> found;
        list.for_each_named(wanted, [&](const Symbol& symbol) {
            if (without_version(wanted) == wanted || has_version(symbol, wanted)) found.push_back(&symbol);
        });
        return found;
    }

    /// The symbols that a name means: its own, or else those that C++ makes of it. `narrow` may drop some.
    /// They are from the cheapest list that has the last word on them.
    std::vector<const Symbol*> look_up(std::string_view name, auto narrow) {
        std::vector<const Symbol*> found;
        const auto add = [&](std::string_view spelling) {
            const SymbolList& cheap = symbols_including(spelling);
            std::vector<const Symbol*> some = narrow(select(cheap, spelling));
            if (!cheap.are_settled(some)) some = narrow(select(symbols(Depth::Dwarf), spelling));
            found.insert(found.end(), some.begin(), some.end());
        };
        add(name);
        if (found.empty() && mangled_names()) std::ranges::for_each(mangled_names()->of(name), add);
        return narrow(std::move(found));
    }

    /// Throws unless the file has this entry.
    object::Symbol entry(SymbolTable which, uint32_t index) {
        const bool dynamic = which == SymbolTable::Dynamic;
        const std::string_view title = dynamic ? ".dynsym" : ".symtab";
        const Table& table = tables_[dynamic ? 1 : 0].get(mutex_, [&] {
            const object::ElfFile* elf = dynamic ? nullptr : file().symbol_file();
            auto made = std::make_unique<Table>();
            if (dynamic && object::ElfFile::recognises(image)) elf = &made->own_file.emplace(image);
            const object::Section* section =
                elf != nullptr ? elf->find_section_of_type(dynamic ? SHT_DYNSYM : SHT_SYMTAB) : nullptr;
            if (section == nullptr) fail(name(), "has no {}", title);
            made->symbols.emplace(*elf, *section);
            return made;
        });
        if (index >= table.symbols->size())
            fail(name(), "there is no symbol {}: {} has {} entries", index, title, table.symbols->size());
        return table.symbols->at(index);
    }

    const SourceTypes& types(Depth depth) {
        return types_[static_cast<size_t>(depth)].get(mutex_, [&] {
            TypeSource* source = file().first_source([&](TypeSource& other) {
                return (&other == &file().primary()) == (depth == Depth::Cheapest);
            });
            auto made = std::make_unique<SourceTypes>();
            made->source = source;
            if (source != nullptr) made->graph = &graphs_.add(source->graph(), source->format());
            return made;
        });
    }

    std::vector<Type> find_types(Depth depth, const TypeName& wanted) {
        const SourceTypes& from = types(depth);
        std::vector<Type> found;
        if (from.source == nullptr) return found;
        const TypeGraph& graph = *from.graph->types;
        const auto* dicts = dynamic_cast<const ctf::DeclaredView*>(&graph);
        const TypeNameIndex* index = from.names.get([&] { return std::make_unique<TypeNameIndex>(graph); });
        for (const TypeId id : index != nullptr ? index->find(wanted) : symtype::find_types(graph, wanted)) {
            const auto is_copy = [&](Type other) { return dicts->are_copies(id, Access::id_of(other)); };
            if (dicts == nullptr || std::ranges::none_of(found, is_copy)) found.push_back(from.type(id));
        }
        return found;
    }

    const Blob image;
    const symtype::OpenOptions options;
    const std::unique_ptr<const ExportedCtf> exported;

private:
    struct Table {
        std::optional<object::ElfFile> own_file;
        std::optional<object::SymbolTable> symbols;
    };

    bool has_version(const Symbol& symbol, std::string_view wanted) {
        if (symbol.index == 0 || without_version(symbol.name) != symbol.name)
            return is_in_version(symbol.name, wanted);
        const auto read = [&] {
            return object::ElfFile::recognises(image)
                       ? std::make_unique<ExportedVersions>(object::ElfFile(image))
                       : std::make_unique<ExportedVersions>();
        };
        return versions_.get(mutex_, read).has(symbol.address, wanted);
    }

    /// Nothing without a symbol table.
    const std::optional<MangledNames>& mangled_names() {
        return mangled_names_.get(mutex_, [&] {
            auto made = std::make_unique<std::optional<MangledNames>>();
            if (const object::ElfFile* elf = file().symbol_file()) made->emplace(*elf);
            return made;
        });
    }

    TypedFile& file() {
        return file_.get(mutex_, [&] { return std::make_unique<TypedFile>(image, options); });
    }

    std::recursive_mutex mutex_;
    Lazy<TypedFile> file_;
    Graphs graphs_{name()};
    std::deque<SymbolList> searched_;  ///< Each for one name.
    Lazy<SymbolList> symbols_;
    Lazy<SymbolList> deep_symbols_;
    Lazy<ExportedVersions> versions_;
    Lazy<std::optional<MangledNames>> mangled_names_;
    std::array<Lazy<Table>, 2> tables_;
    std::array<Lazy<SourceTypes>, 2> types_;
};

std::pair<Blob, symtype::OpenOptions> detail::Access::source_of(const File& file) {
    return {file.state_->image, file.state_->options};
}

File::File(std::shared_ptr<detail::FileState> state) : state_(std::move(state)) {}

File File::open(const std::string& path, const OpenOptions& options) {
    return File(std::make_shared<detail::FileState>(Blob::open(path), options));
}

File File::from_memory(const void* bytes, size_t size, const OpenOptions& options) {
    if (bytes == nullptr && size != 0) throw Error("no bytes were given");
    const Blob image = Blob::copy_of({"(memory)"}, {static_cast<const uint8_t*>(bytes), size});
    return File(std::make_shared<detail::FileState>(image, options));
}

const std::vector<Symbol>& File::symbols() const { return state_->symbols(Depth::Dwarf).symbols(); }

std::vector<Symbol> File::find_symbols(std::string_view name) const {
    std::vector<Symbol> found;
    for (const Symbol* symbol : state_->look_up(name, std::identity())) found.push_back(*symbol);
    return found;
}

Type File::symbol_type(std::string_view name) const {
    if (const Type type = state_->exported ? state_->exported->by_name(name) : Type()) return type;
    const std::vector<const Symbol*> best = state_->look_up(name, of_highest_precedence);
    if (best.empty()) return {};
    if (best.size() > 1 && !are_alike(best))
        fail(state_->name(), "several symbols are named '{}', and their types differ or are not all known",
             name);
    return best.front()->type;
}

Type File::symbol_type(SymbolTable table, uint32_t index) const {
    const bool dynamic = table == SymbolTable::Dynamic;
    if (const Type type = dynamic && state_->exported ? state_->exported->by_index(index) : Type())
        return type;
    const object::Symbol entry = state_->entry(table, index);
    if (!entry.defined()) return {};
    const auto find = [&](const SymbolList& list) {
        if (!dynamic) return list.at_index(index);
        // The list follows the fullest table, in which the same symbol may have another index.
        const Symbol* same = nullptr;
        list.for_each_named(entry.name, [&](const Symbol& symbol) {
            if (symbol.index != 0 && symbol.address == entry.value) same = &symbol;
        });
        return same;
    };
    const SymbolList& cheap = state_->symbols(Depth::Cheapest);
    const Symbol* symbol = find(cheap);
    if (symbol != nullptr && !cheap.is_settled(*symbol)) symbol = find(state_->symbols(Depth::Dwarf));
    return symbol != nullptr ? symbol->type : Type();
}

std::vector<Type> File::find_types(std::string_view name) const {
    const TypeName wanted(name);
    if (wanted.stars != 0) fail(state_->name(), "'{}' is a pointer, and only named types can be found", name);
    std::vector<Type> declared;
    for (const Depth depth : {Depth::Cheapest, Depth::Dwarf}) {
        std::vector<Type> found = state_->find_types(depth, wanted);
        if (std::ranges::any_of(found, is_defined)) {
            std::erase_if(found, [](Type type) { return type.kind() != Kind::Typedef && !is_defined(type); });
            return found;
        }
        if (declared.empty()) declared = std::move(found);
    }
    return declared;
}

uint32_t File::type_count() const { return state_->types(Depth::Cheapest).graph->types->size(); }

Type File::type(uint32_t id) const {
    if (id >= type_count()) fail(state_->name(), "there is no type {}", id);
    return state_->types(Depth::Cheapest).type(TypeId{id});
}

}  // namespace symtype::api
