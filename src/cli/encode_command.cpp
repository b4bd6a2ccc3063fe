#include <filesystem>

#include "api/encode_btf.h"
#include "cli/commands.h"
#include "cli/program.h"
#include "cli/progress.h"
#include "open/btf_input.h"
#include "support/output_file.h"
#include "support/parallel.h"
#include "symbols/every_symbol.h"

namespace symtype::cli {
namespace {

class EncodeCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments.add("INPUT", request_.inputs, "ELF files, archives or raw BTF").required();
        const Argument output =
            arguments.add("-o,--output", output_, "Write raw BTF to this file").shown_as("FILE");
        const Argument into =
            arguments.add("--into", into_, "Put the BTF into this ELF file").shown_as("ELF").excludes(output);
        arguments.add("--format", format_, "What to write").one_of({"btf"});
        const Argument base =
            arguments
                .add("--base", bases_, "Write split BTF on this base; repeat it for a chain, outermost first")
                .shown_as("FILE");
        arguments
            .add("--distill", request_.distill,
                 "Add a distilled base, so that a module fits later builds of its kernel")
            .needs(base)
            .needs(into);
        arguments.add("--layout", request_.layout, "Add the kind layout section, which older kernels refuse");
        arguments
            .add("--debug-dir", request_.loading.debug_roots,
                 "Look for debug files here, before /usr/lib/debug")
            .shown_as("DIR");
        arguments.add("-j,--jobs", request_.loading.jobs = available_processors(), 1,
                      "Use up to N threads; the default is one a processor");
    }

    int run() override {
        if (output_.empty() && into_.empty()) throw Error("encode needs -o FILE or --into ELF");
        refuse_to_overwrite_input();
        request_.loading.base = open_btf_bases(bases_);
        request_.loading.make_policy = every_symbol_policy;
        std::optional<BtfOutput> output;
        {
            Progress progress("Reading types");
            request_.loading.on_progress = [&](uint64_t done, uint64_t total) {
                progress.update(done, total);
            };
            output = encode_btf(std::move(request_));
        }
        if (into_.empty()) {
            write_file(output_, output.value().btf);
        } else {
            write_btf_into(into_, std::move(output).value());
        }
        return Success;
    }

private:
    void refuse_to_overwrite_input() const {
        std::error_code ignored;
        for (const auto* paths : {&request_.inputs, &bases_}) {
            for (const std::string& path : *paths) {
                if (!std::filesystem::equivalent(path, output_, ignored)) continue;
                if (paths == &request_.inputs && btf::File::recognises(Blob::open(path))) continue;
                fail(output_,
                     "is also an input, which -o would replace with raw BTF; --into adds BTF to a file");
            }
        }
    }

    BtfRequest request_;
    std::string output_;
    std::string into_;
    std::string format_;
    std::vector<std::string> bases_;
};

}  // namespace

std::unique_ptr<Command> make_encode_command() { return std::make_unique<EncodeCommand>(); }

}  // namespace symtype::cli
