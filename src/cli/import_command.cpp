#include <algorithm>

#include "cli/commands.h"
#include "cli/descriptor_place.h"
#include "cli/query.h"
#include "import/resolver.h"
#include "open/btf_input.h"
#include "support/json_writer.h"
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
        arguments.add("--debug-dir", options_.debug_roots, "Look for debug files here, before /usr/lib/debug")
            .shown_as("DIR");
        arguments.add("--json", json_, "Print JSON");
        arguments.add_examples("  symtype import program --from /lib/x86_64-linux-gnu/libc.so.6");
    }

    int run() override {
        options_.jobs = available_processors();
        const Blob image = unpack_file(importer_);
        const object::ElfFile importer(image);
        const std::vector<imports::Request> requests = imports::read_requests(importer);
        if (requests.empty()) fail(importer.name(), "has no imports: it does not use SYMTYPE_IMPORT");
        std::vector<TypedFile> providers = imports::open_providers(providers_, importer, options_);
        const std::vector<Verdict> verdicts = imports::resolve(image, requests, providers, options_, {});
        report(verdicts, providers);
        return std::ranges::any_of(verdicts,
                                   [](const Verdict& verdict) { return verdict.refusal.has_value(); })
                   ? NegativeAnswer
                   : Success;
    }

private:
    void report(std::span<const Verdict> verdicts, std::span<TypedFile> providers) const {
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
    OpenOptions options_;
    bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<ImportCommand>(); }

}  // namespace symtype::cli
