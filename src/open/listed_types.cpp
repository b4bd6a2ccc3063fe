#include "open/listed_types.h"

#include "btf/view.h"
#include "types/dedup/graph_unit.h"

namespace symtype {
namespace {

/// Gathers the names that a unit lists, and then hands over the unit.
class UnitFeeder {
public:
    UnitFeeder(const TypeGraph& graph, UnitSink sink, dwarf::FileResult& result)
        : graph_(graph), copier_(graph), sink_(sink), result_(result) {}

    Definition& list(std::string_view name, TypeId type) {
        names_.push_back(name);
        types_.push_back(type);
        Definition& definition = result_.definitions.emplace_back();
        definition.kind =
            graph_.type(graph_.unqualified(type)).kind == Kind::Prototype ? Kind::Function : Kind::Variable;
        definition.unit = static_cast<uint32_t>(result_.unit_names.size());
        return definition;
    }

    /// Returns the unit, which may be changed before end(). `types` then starts with their nodes.
    Unit& copy(std::vector<TypeId>& types, const Origin& place) {
        Unit& unit = sink_.deduplicator.begin_unit(sink_.worker);
        types.insert(types.end(), types_.begin(), types_.end());
        copier_.copy(types, unit, place);
        unit.first_symbol_node = unit.store.size();
        for (size_t i = 0; i < names_.size(); ++i) {
            const TypeId type = types[types.size() - names_.size() + i];
            unit.symbols.push_back(
                unit.store.add({.kind = Kind::Variable, .name = unit.name(names_[i]), .target = type}));
        }
        unit.end_symbol_node = unit.store.size();
        names_.clear();
        types_.clear();
        return unit;
    }

    void end(std::string_view name, const Origin& place) {
        sink_.deduplicator.end_unit(sink_.worker,
                                    {sink_.input, static_cast<uint32_t>(result_.unit_names.size())}, place);
        result_.unit_names.emplace_back(name);
        result_.has_units = true;
    }

private:
    const TypeGraph& graph_;
    UnitCopier copier_;
    UnitSink sink_;
    dwarf::FileResult& result_;
    std::vector<std::string_view> names_;
    std::vector<TypeId> types_;
};

/// Within a child, the parent's forwards stand for the child's own definitions.
void bind_forwards(const ctf::View& view, std::span<const TypeId> own, std::span<const TypeId> nodes,
                   TypeStore& store) {
    boost::unordered_flat_map<std::pair<Kind, NameId>, TypeId> definitions;
    for (size_t i = 0; i < own.size(); ++i) {
        const Type& type = store[nodes[i]];
        if (type.is_tagged() && type.named() && !type.has(Flag::Incomplete) &&
            view.record(view.stored_as(own[i])).root())
            definitions.emplace(std::pair(type.kind, type.name), nodes[i]);
    }
    for (Type& type : store.types) {
        if (!type.has(Flag::Incomplete)) continue;
        const auto found = definitions.find({type.kind, type.name});
        if (found != definitions.end()) type = {.kind = Kind::Alias, .target = found->second};
    }
}

}  // namespace

std::shared_ptr<const ctf::Archive> open_ctf(const Blob& image) {
    if (!object::ElfFile::recognises(image)) return std::make_shared<const ctf::Archive>(image);
    return std::make_shared<const ctf::Archive>(std::make_shared<const object::ElfFile>(image));
}

void note_listing(Definition& definition, const ctf::SymbolEntry& entry, const ctf::SymbolTables& tables) {
    definition.external = entry.source != ctf::SymbolEntry::Source::Variables;
    definition.has_address = entry.symbol != 0;
    if (definition.has_address) definition.address = tables.symbol(entry.symbol).address;
}

dwarf::FileResult read_ctf_symbols(std::shared_ptr<const ctf::Archive> archive, UnitSink sink,
                                   bool resolve_forwards) {
    const ctf::View view(std::move(archive));
    const ctf::SymbolTables tables(view.archive());
    dwarf::FileResult result;
    result.definitions.reserve(tables.entries().size());
    UnitFeeder feeder(view, sink, result);
    auto listed = tables.entries().begin();
    for (uint32_t index = 0; const ctf::Archive::Entry& entry : view.archive().entries()) {
        for (; listed != tables.entries().end() && listed->type.dict == index; ++listed) {
            note_listing(feeder.list(listed->name, view.find(listed->type)), *listed, tables);
        }
        const std::vector<TypeId> own = view.own_types(index++);
        std::vector<TypeId> nodes = own;
        Unit& unit = feeder.copy(nodes, entry.dict.origin());
        if (resolve_forwards && entry.dict.is_child()) bind_forwards(view, own, nodes, unit.store);
        const bool go_by_archive = entry.dict.unit_name().empty() && entry.dict.is_child();
        feeder.end(go_by_archive ? entry.name : entry.dict.unit_name(), entry.dict.origin());
    }
    return result;
}

dwarf::FileResult read_btf_symbols(std::span<const std::shared_ptr<const btf::File>> files, UnitSink sink) {
    dwarf::FileResult result;
    for (const auto& file : files) {
        const btf::View view(file);
        UnitFeeder feeder(view, sink, result);
        std::vector<TypeId> types;
        bool has_tags = false;
        for (uint32_t id = file->first_id(); id < view.size(); ++id) {
            const Type type = view.type(TypeId{id});
            const Linkage linkage{static_cast<uint8_t>(type.detail)};
            has_tags |= type.kind == Kind::DeclTag;
            if (type.is_declaration()) {
                if (linkage != Linkage::Extern)
                    feeder.list(view.name(type.name), type.target).external = linkage == Linkage::Global;
            } else if (type.kind != Kind::DataSection && type.kind != Kind::DeclTag) {
                types.push_back(TypeId{id});
            }
        }
        Unit& unit = feeder.copy(types, file->origin());
        if (has_tags) unit.store.add({.kind = Kind::DeclTag});  // for the writer to report as lost
        feeder.end({}, file->origin());
    }
    return result;
}

}  // namespace symtype
