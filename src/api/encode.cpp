#include "api/encode.h"

#include "api/encode_btf.h"
#include "api/encode_ctf.h"
#include "open/btf_input.h"
#include "support/output_file.h"
#include "symbols/every_symbol.h"

namespace symtype::api {
namespace {

Encoded to_btf(BtfRequest request, const std::optional<std::string>& into) {
    std::optional<BtfTarget> target;
    if (into) target.emplace(*into);
    BtfOutput output = encode_btf(std::move(request)).value();
    Encoded result{{}, std::move(output.losses)};
    if (target) {
        target->write(std::move(output));
    } else {
        result.bytes = std::move(output.btf);
    }
    return result;
}

Encoded to_ctf(CtfRequest request, const std::optional<std::string>& into) {
    if (into) request.target = std::make_shared<const object::ElfFile>(open_uncompressed(*into));
    CtfOutput output = encode_ctf(request);
    if (into) write_ctf_into(*request.target, *into, std::exchange(output.ctf, {}));
    return {std::move(output.ctf), std::move(output.losses)};
}

}  // namespace

Encoded detail::encode(const std::vector<std::string>& inputs, const std::optional<Blob>& image,
                       const std::optional<std::string>& into, const EncodeOptions& options) {
    if (inputs.empty()) throw Error("there are no inputs to encode");
    if (options.format != Format::Btf && (options.layout || options.distill))
        throw Error("the options layout and distill are for BTF");
    if (options.format != Format::Ctf && (options.variables || options.uncompressed))
        throw Error("the options variables and uncompressed are for CTF");
    if (options.distill && (!into || options.bases.empty()))
        throw Error("the option distill needs a base, and an ELF file to encode into");
    if (into) refuse_to_replace(*into, options.bases, "the base");
    const TypeLoader::Options loading{.jobs = std::max(options.jobs, 1U),
                                      .make_policy = every_symbol_policy,
                                      .debug_roots = options.debug_dirs,
                                      .base = open_btf_bases(options.bases)};
    if (options.format == Format::Btf) {
        return to_btf({.inputs = inputs,
                       .loading = loading,
                       .layout = options.layout,
                       .distill = options.distill,
                       .image = image},
                      into);
    }
    return to_ctf({.inputs = inputs,
                   .loading = loading,
                   .variables = options.variables,
                   .uncompressed = options.uncompressed,
                   .image = image},
                  into);
}

Encoded encode(const std::vector<std::string>& inputs, const EncodeOptions& options) {
    return detail::encode(inputs, std::nullopt, std::nullopt, options);
}

std::vector<std::string> encode_into(const std::string& elf, const std::vector<std::string>& inputs,
                                     const EncodeOptions& options) {
    return detail::encode(inputs, std::nullopt, elf, options).warnings;
}

}  // namespace symtype::api
