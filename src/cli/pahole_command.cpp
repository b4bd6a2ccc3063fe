#include <algorithm>

#include "api/encode_btf.h"
#include "cli/kbuild_commands.h"
#include "cli/pahole_options.h"
#include "cli/program.h"
#include "object/xcoff/image.h"
#include "open/btf_input.h"
#include "support/output_file.h"

namespace symtype::cli {
namespace {

BtfRequest make_request(const PaholeOptions& options) {
    BtfRequest request;
    request.inputs = options.inputs;
    request.features = options.kinds;
    request.layout = options.layout;
    // Raw BTF has no room for a second section. There, resolve_btfids does the distilling.
    request.distill = options.distilled_base && options.detached_output.empty();

    TypeLoader::Options& loading = request.loading;
    loading.jobs = options.jobs;
    loading.dwarf_only = true;
    if (!options.base.empty()) loading.base = open_btf_bases({&options.base, 1});
    loading.wants_language = [&options](dwarf::Language language) {
        return (std::ranges::find(options.languages, language) == options.languages.end()) ==
               options.exclude_languages;
    };
    kernel::PaholeFeatures features = options.declarations;
    features.kfunc_tags &= options.kinds.decl_tags;
    loading.make_policy = [features, base = loading.base](const ObjectFiles& files) {
        const object::ElfFile& elf = *files.program;
        object::refuse_xcoff(elf.image());
        // A module's ids count from its distilled base, if it has one.
        const bool distilled = elf.find_section(btf::kDistilledSectionName) != nullptr;
        return kernel::pahole_policy(files, features,
                                     [&] { return open_btf(elf.image(), distilled ? nullptr : base); });
    };
    return request;
}

}  // namespace

int run_pahole(int argc, char** argv) {
    const PaholeOptions options = parse_pahole_options(argc, argv);
    if (!options.answer.empty()) {
        fmt::print("{}\n", options.answer);
        return Success;
    }
    if (options.inputs.size() > 1 && options.detached_output.empty()) {
        throw Error(fmt::format("the BTF of several files ({}) needs --btf_encode_detached",
                                fmt::join(options.inputs, ", ")));
    }
    std::optional<BtfTarget> target;
    if (options.detached_output.empty()) {
        refuse_to_replace(options.inputs.front(), {&options.base, 1}, "the base");
        target.emplace(options.inputs.front());
    } else {
        refuse_to_replace(options.detached_output, {&options.base, 1}, "the base");
        refuse_to_replace(options.detached_output, options.inputs, "an input");
    }
    std::optional<BtfOutput> output = encode_btf(make_request(options));
    if (!output) return Success;  // kbuild runs this on modules without debug information too
    if (target) {
        target->write(std::move(*output));
    } else {
        write_file(options.detached_output, output->btf);
    }
    return Success;
}

}  // namespace symtype::cli
