#include <algorithm>

#include "cli/commands.h"
#include "cli/query.h"
#include "open/btf_input.h"
#include "open/btf_source.h"
#include "open/ctf_source.h"
#include "support/json_writer.h"

namespace symtype::cli {
namespace {

/// By btf::Rules.
constexpr std::array<std::string_view, 3> kRuleNames = {"loaded", "kernel", "object"};

class VerifyCommand final : public Command {
public:
    void declare(Arguments arguments) override {
        arguments
            .add("FILE", path_,
                 "An ELF file, raw BTF or CTF, or a vmlinuz, compressed or not; - for standard input")
            .required();
        arguments
            .add("--base", bases_,
                 "The kernel that a module's BTF rests on; repeat it for a chain, outermost first")
            .shown_as("FILE");
        arguments
            .add("--as", rules_,
                 "The rules for BTF that a program loads, a kernel's or module's own, or a BPF object's; the "
                 "default follows the file")
            .one_of({kRuleNames.begin(), kRuleNames.end()});
        arguments.add("--json", json_, "Print JSON");
        arguments.add_examples(
            "  symtype verify program.bpf.o\n"
            "  symtype verify nf_tables.ko.xz --base /boot/vmlinuz-6.12.0\n"
            "  symtype verify types.btf --as loaded --json");
    }

    int run() override {
        std::optional<btf::Rules> rules;
        if (!rules_.empty())
            rules = static_cast<btf::Rules>(std::ranges::find(kRuleNames, rules_) - kRuleNames.begin());
        const Blob image = unpack_file(path_);
        const bool with_ctf = has_ctf(image);
        only_ctf_ = with_ctf && !holds_btf(image);
        BtfVerdict verdict = only_ctf_ ? BtfVerdict() : verify_btf(image, bases_, rules);
        if (with_ctf) {
            CtfVerdict ctf = verify_ctf(image);
            if (only_ctf_) verdict.type_count = ctf.type_count;
            for (std::string& text : ctf.problems) verdict.problems.push_back({0, std::move(text)});
        }
        TextOutput out(standard_output());
        if (json_) {
            write_json(verdict, out);
        } else {
            write_text(verdict, out);
        }
        out.flush();
        return verdict.problems.empty() ? Success : NegativeAnswer;
    }

private:
    [[nodiscard]] std::string_view format() const { return only_ctf_ ? "CTF" : "BTF"; }

    void write_text(const BtfVerdict& verdict, TextOutput& out) const {
        const Palette colours = Palette::for_output();
        for (const btf::Problem& problem : verdict.problems)
            out << printable(path_) << ": " << colours.warning << "invalid" << colours.plain << ": "
                << printable(problem.text) << '\n';
        if (!verdict.problems.empty()) return;
        out << printable(path_) << ": valid " << format() << ", " << count_of(verdict.type_count, "type");
        if (!verdict.base.empty()) out << "; it fits its base, " << printable(verdict.base);
        out << '\n';
    }

    void write_json(const BtfVerdict& verdict, TextOutput& out) const {
        JsonWriter json(out);
        json.object([&] {
            json.field("valid", verdict.problems.empty());
            json.field("format", format());
            if (!only_ctf_) json.field("rules", kRuleNames[static_cast<size_t>(verdict.rules)]);
            json.field("types", verdict.type_count);
            if (!verdict.base.empty()) json.field("base", verdict.base);
            json.key("problems").array([&] {
                for (const btf::Problem& problem : verdict.problems) {
                    json.object([&] {
                        if (problem.type != 0) json.field("id", problem.type);
                        json.field("text", problem.text);
                    });
                }
            });
        });
    }

    std::string path_;
    std::vector<std::string> bases_;
    std::string rules_;
    bool json_ = false;
    bool only_ctf_ = false;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace symtype::cli
