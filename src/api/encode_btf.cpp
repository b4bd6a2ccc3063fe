#include "api/encode_btf.h"

#include <algorithm>

#include "btf/base_match.h"
#include "btf/distill.h"
#include "btf/encoder.h"
#include "btf/kinds.h"
#include "object/elf_editor.h"
#include "support/decompress.h"

namespace symtype {
namespace {

struct Standalone {
    OwnedGraph graph;
    btf::Draft draft;
};

Standalone encode_standalone(TypeLoader& loader, const BtfRequest& request,
                             const Deduplicator::FinishOptions& options) {
    Deduplicator::Result result = loader.finish(options);
    const btf::OptionalTypes symbol_types{result.first_symbol_type, result.graph.size()};
    Declarations declarations(result.graph, request.features.decl_tags);
    for (const TypeLoader::Input& input : loader.inputs()) {
        if (input.policy) input.policy->declare(input.dwarf, declarations);
    }
    const std::string place = request.inputs.size() == 1 ? request.inputs.front() : "the inputs";
    btf::Draft draft = btf::encode(result.graph, symbol_types, request.features, place);
    return {std::move(result.graph), std::move(draft)};
}

void encode_split(TypeLoader& loader, const BtfRequest& request, Standalone whole, BtfOutput& output) {
    const btf::File& base = *request.loading.base;
    if (base.order() != output.order)
        fail(base.origin().describe(), "its byte order is not that of {}", request.inputs.front());
    btf::BaseStrings strings(base, whole.graph.names);
    btf::BaseMatch match = btf::match_base(whole.draft, base, strings);
    if (!match.rivals.empty()) {
        // These names have more definitions than it seemed, so their forwards must be bound anew.
        Deduplicator::FinishOptions options;
        for (const uint32_t id : match.rivals) {
            const btf::Record rival = std::as_const(whole.draft).record(id);
            options.defined_elsewhere.emplace_back(btf::graph_kind(rival),
                                                   whole.graph.name(NameId{rival.name()}));
        }
        whole = encode_standalone(loader, request, options);
        strings = btf::BaseStrings(base, whole.graph.names);
        match = btf::match_base(whole.draft, base, strings);
    }
    const btf::Draft split = btf::subtract_base(whole.draft, base, match);
    NameTable& names = whole.graph.names;
    if (!request.distill) {
        output.btf = btf::serialize(split, names, strings, {output.order});
        return;
    }
    const btf::Distilled distilled = btf::distill(split, base, names);
    output.distilled_base = btf::serialize(distilled.base, names, {}, {output.order});
    const btf::File distilled_base(Blob::copy_of(base.origin(), output.distilled_base));
    output.btf = btf::serialize(distilled.split, names, {distilled_base, names}, {output.order});
}

}  // namespace

Blob open_uncompressed(const std::string& path) {
    Blob image = Blob::open(path);
    if (detect_codec(image)) fail(path, "cannot be edited while it is compressed");
    return image;
}

std::optional<BtfOutput> encode_btf(BtfRequest request) {
    request.loading.prepare = [features = request.features](Unit& unit) { btf::simplify(unit, features); };
    TypeLoader loader = request.image ? TypeLoader(*request.image, request.loading)
                                      : TypeLoader(request.inputs, request.loading);
    if (!loader.has_types() && request.loading.dwarf_only) return std::nullopt;
    Standalone whole = encode_standalone(loader, request, {});
    const bool from_dwarf =
        std::ranges::all_of(loader.inputs(), [](const auto& input) { return input.files.debug != nullptr; });
    if (whole.draft.words().empty() && from_dwarf && !request.loading.dwarf_only) {
        fail(request.inputs.front(),
             "has no type information: its DWARF has only lines; was it compiled with -g?");
    }
    BtfOutput output;
    output.word_size = loader.word_size();
    output.order = whole.graph.built_for.order;
    if (whole.graph.names.find(kUnrepresentable)) {
        output.losses.push_back(fmt::format(
            "some types are unknown to the CTF; they are written as the empty type {}", kUnrepresentable));
    }
    if (request.loading.base) {
        encode_split(loader, request, std::move(whole), output);
    } else {
        output.btf = btf::serialize(whole.draft, whole.graph.names, {}, {output.order, request.layout});
    }
    return output;
}

BtfTarget::BtfTarget(const std::string& path) : elf_(open_uncompressed(path)), editor_(elf_) {
    editor_.prepare(path);
}

void BtfTarget::write(BtfOutput output) {
    constexpr uint64_t kAlignment = 4;
    const std::string& path = elf_.name();
    if (elf_.order() != output.order) fail(path, "its byte order is not that of the types");
    if (output.word_size != 0 && output.word_size != elf_.encoding().word_size) {
        fail(path, "it is {}-bit, but the types are {}-bit", elf_.encoding().word_size * 8,
             output.word_size * 8);
    }
    if (elf_.find_section(".BTF.ext") != nullptr) {
        fail(path, "its .BTF.ext section refers to the ids of its present BTF, which would all change");
    }
    editor_.put_data_section(btf::kSectionName, std::move(output.btf), kAlignment);
    if (!output.distilled_base.empty()) {
        editor_.put_data_section(btf::kDistilledSectionName, std::move(output.distilled_base), kAlignment);
    } else if (const object::Section* stale = elf_.find_section(btf::kDistilledSectionName)) {
        editor_.clear_section(stale->index);
    }
    editor_.write(path);
}

}  // namespace symtype
