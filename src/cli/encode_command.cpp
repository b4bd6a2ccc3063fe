#include <filesystem>

#include "api/encode_btf.h"
#include "api/encode_ctf.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/program.h"
#include "cli/progress.h"
#include "open/btf_input.h"
#include "support/output_file.h"
#include "symbols/every_symbol.h"

namespace symtype::cli {
namespace {

class EncodeCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments.add("INPUT", request_.inputs, "ELF files, archives, or raw BTF or CTF").required();
        const Argument output =
            arguments.add("-o,--output", output_, "Write raw BTF or CTF to this file").shown_as("FILE");
        const Argument into = arguments.add("--into", into_, "Put the result into this ELF file")
                                  .shown_as("ELF")
                                  .excludes(output);
        arguments.add("--format", format_, "What to write; the default is btf").one_of({"btf", "ctf"});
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
            .add("--share", share_,
                 "CTF: the parent takes all types without a conflict (the default), or only those of several "
                 "children")
            .one_of({"unconflicted", "duplicated"});
        arguments
            .add("--child-per", child_per_,
                 "CTF: what each child serves; the default is a file for a kernel, else a unit")
            .one_of({"unit", "file"});
        arguments
            .add("--parent-name", parent_name_, "CTF: the parent's name in an archive; the default is .ctf")
            .shown_as("NAME");
        arguments.add("--variables", variables_,
                      "CTF: also list the functions and data that are not exported");
        arguments.add("--uncompressed", uncompressed_, "CTF: write a larger file that opens faster");
        declare_debug_dir(arguments, request_.loading.debug_roots);
        declare_jobs(arguments, request_.loading.jobs);
    }

    int run() override {
        if (output_.empty() && into_.empty()) throw Error("encode needs -o FILE or --into ELF");
        if (output_ == "-") output_ = "/dev/stdout";
        refuse_to_overwrite_input();
        refuse_to_replace(into_, bases_, "the base");
        request_.loading.base = open_btf_bases(bases_);
        format_ == "ctf" ? write_ctf() : write_btf();
        return Success;
    }

private:
    template <typename Request, typename Output>
    static Output with_progress(Output (*encode)(Request), Request request) {
        Progress progress("Reading types");
        request.loading.on_progress = [&](uint64_t done, uint64_t total) { progress.update(done, total); };
        return encode(std::move(request));
    }

    static void warn(std::span<const std::string> losses) {
        constexpr size_t kMostShown = 20;
        for (const std::string& loss : losses.first(std::min(losses.size(), kMostShown)))
            fmt::print(stderr, "symtype: warning: {}\n", printable(loss));
        if (losses.size() > kMostShown)
            fmt::print(stderr, "symtype: warning: and {} more like these\n", losses.size() - kMostShown);
    }

    void write_btf() {
        if (!share_.empty() || !child_per_.empty() || !parent_name_.empty() || variables_ || uncompressed_)
            throw Error(
                "--share, --child-per, --parent-name, --variables and --uncompressed need --format ctf");
        request_.loading.make_policy = every_symbol_policy;
        std::optional<BtfTarget> target;
        if (!into_.empty()) target.emplace(into_);
        BtfOutput output = with_progress(encode_btf, std::move(request_)).value();
        warn(output.losses);
        if (target) {
            target->write(std::move(output));
        } else {
            write_file(output_, output.btf);
        }
    }

    void write_ctf() {
        if (request_.layout || request_.distill) throw Error("--layout and --distill need --format btf");
        CtfRequest request{std::move(request_.inputs), std::move(request_.loading)};
        if (!into_.empty())
            request.target = std::make_shared<const object::ElfFile>(open_uncompressed(into_));
        if (share_ == "duplicated") request.sharing = ctf::Sharing::Duplicated;
        if (!child_per_.empty())
            request.children = child_per_ == "file" ? CtfRequest::Children::File : CtfRequest::Children::Unit;
        if (!parent_name_.empty()) request.parent_name = parent_name_;
        request.variables = variables_;
        request.uncompressed = uncompressed_;
        const std::shared_ptr<const object::ElfFile> target = request.target;
        CtfOutput output = with_progress(encode_ctf, std::move(request));
        warn(output.losses);
        if (target) {
            write_ctf_into(*target, into_, std::move(output.ctf));
        } else {
            write_file(output_, output.ctf);
        }
    }

    void refuse_to_overwrite_input() const {
        std::error_code ignored;
        for (const auto* paths : {&request_.inputs, &bases_}) {
            for (const std::string& path : *paths) {
                if (!std::filesystem::equivalent(path, output_, ignored)) continue;
                const Blob image = Blob::open(path);
                if (paths == &request_.inputs &&
                    (format_ == "ctf" ? ctf::Archive::recognises(image) : btf::File::recognises(image)))
                    continue;
                fail(output_,
                     "is also an input, which -o would replace with raw {0}; --into adds {0} to a file",
                     format_ == "ctf" ? "CTF" : "BTF");
            }
        }
    }

    BtfRequest request_;
    std::string output_;
    std::string into_;
    std::string format_;
    std::vector<std::string> bases_;
    std::string share_;
    std::string child_per_;
    std::string parent_name_;
    bool variables_ = false;
    bool uncompressed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_encode_command() { return std::make_unique<EncodeCommand>(); }

}  // namespace symtype::cli
