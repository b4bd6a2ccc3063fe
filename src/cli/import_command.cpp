#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/descriptor_place.h"
#include "cli/query.h"
#include "import/linux/module_import.h"
#include "import/resolver.h"
#include "open/btf_input.h"
#include "support/json_writer.h"
#include "support/output_file.h"
#include "support/parallel.h"

namespace symtype::cli {
namespace {

using imports::Verdict;

class ImportCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments.add("IMPORTER", importer_, "A module, program, library or object that uses SYMTYPE_IMPORT")
            .required();
        arguments.add("--from", providers_, "A file that defines the symbols; repeat it for several")
            .shown_as("PROVIDER")
            .required();
        const Argument output =
            arguments.add("-o,--output", output_, "Write the bound Linux module here, and its gate beside it")
                .shown_as("FILE");
        arguments.add("--gate", gate_, "Write the gate here instead").shown_as("FILE").needs(output);
        arguments.add("--route", route_, "How the kernel finds the symbols; by default livepatch, if it can")
            .one_of({"livepatch", "anchor"});
        declare_debug_dir(arguments, options_.debug_roots);
        arguments.add("--json", json_, "Print JSON");
        arguments.add_examples(
            "  symtype import program --from /lib/x86_64-linux-gnu/libc.so.6\n"
            "  symtype import peek.ko --from vmlinux --from other.ko -o bound/peek.ko");
    }

    int run() override {
        options_.jobs = available_processors();
        const Blob image = unpack_file(importer_);
        const object::ElfFile importer(image);
        const std::vector<imports::Request> requests = imports::read_requests(importer);
        if (requests.empty()) fail(importer.name(), "has no imports: it does not use SYMTYPE_IMPORT");
        std::vector<TypedFile> providers = imports::open_providers(providers_, importer, options_);
        if (kernel::is_module(importer)) return run_on_module(image, requests, providers);
        if (!output_.empty() || !route_.empty())
            fail(importer.name(),
                 "is no Linux module, so -o and --route do not apply: a program binds at run time");
        return report(imports::resolve(image, requests, providers, options_, {}), providers);
    }

private:
    int run_on_module(const Blob& image, std::span<const imports::Request> requests,
                      std::span<TypedFile> providers) const {
        std::optional<imports::Route> route;
        if (!route_.empty()) route = route_ == "anchor" ? imports::Route::Anchor : imports::Route::Livepatch;
        const imports::ModuleImport job(image, requests, providers, options_, route);
        const int status = report(job.verdicts(), providers);
        if (!job.unchecked().empty()) {
            note(importer_, fmt::format("not checked, since modules that were not named may export them: {}",
                                        fmt::join(job.unchecked(), ", ")));
        }
        if (status == Success && !output_.empty()) write_module(job);
        return status;
    }

    void write_module(const imports::ModuleImport& job) const {
        const std::string gate = gate_.empty() ? imports::default_gate_path(output_) : gate_;
        for (const std::string& path : {output_, gate}) refuse_to_replace(path, providers_, "a provider");
        job.write(output_, gate);
        if (job.is_signed()) note(output_, "binding has removed the signature: sign it again, and its gate");
        std::string first;
        for (const imports::Provider* module : job.provider_modules()) first += module->name() + ", then ";
        note(output_, fmt::format("bound with {} relocations; load {}{}, then {}",
                                  job.route() == imports::Route::Anchor ? "anchor" : "livepatch", first, gate,
                                  output_));
    }

    static void note(std::string_view file, std::string_view text) {
        fmt::print(stderr, "{}: {}\n", printable(file), printable(text));
    }

    /// Returns the exit status.
    [[nodiscard]] int report(std::span<const Verdict> verdicts, std::span<TypedFile> providers) const {
        TextOutput out(standard_output());
        if (json_) {
            JsonWriter json(out);
            json.array([&] {
                for (const Verdict& verdict : verdicts)
                    json.object([&] { write_json(verdict, providers, json); });
            });
        } else {
            for (const Verdict& verdict : verdicts) write_text(verdict, providers, out);
        }
        out.flush();
        return imports::any_refused(verdicts) ? NegativeAnswer : Success;
    }

    void write_text(const Verdict& verdict, std::span<TypedFile> providers, TextOutput& out) const {
        if (verdict.refusal) {
            out.flush();
            fmt::print(stderr, "{}: {}\n", printable(importer_), imports::describe_refusal(verdict));
            return;
        }
        const imports::Found& found = *verdict.found;
        out << verdict.actual << ";  // " << printable(providers[found.provider].name());
        if (!found.source_file.empty()) out << ", " << printable(found.source_file);
        if (const DescriptorPlace place{found.symbol.value, found.entry, found.toc}; place.known())
            out << ", " << place.text();
        out << '\n';
    }

    static void write_json(const Verdict& verdict, std::span<TypedFile> providers, JsonWriter& json) {
        json.field("name", verdict.request.name);
        json.field("symbol", verdict.request.symbol);
        json.field("accepted", !verdict.refusal);
        if (verdict.refusal) {
            json.field("reason", imports::reason_name(verdict.refusal->reason));
            json.field("cause", verdict.refusal->cause);
        }
        if (!verdict.expected.empty()) json.field("declared", verdict.expected);
        if (!verdict.actual.empty()) json.field("defined", verdict.actual);
        if (!verdict.found) return;
        const imports::Found& found = *verdict.found;
        json.field("provider", providers[found.provider].name());
        DescriptorPlace{found.symbol.value, found.entry, found.toc}.write_fields(json);
        if (!found.source_file.empty()) json.field("file", found.source_file);
    }

    std::string importer_;
    std::vector<std::string> providers_;
    std::string output_;
    std::string gate_;
    std::string route_;
    OpenOptions options_;
    bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<ImportCommand>(); }

}  // namespace symtype::cli
