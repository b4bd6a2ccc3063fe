#include <algorithm>
#include <map>

#include "cli/commands.h"
#include "cli/descriptor_place.h"
#include "cli/query.h"
#include "open/symbol_lookup.h"
#include "support/json_writer.h"
#include "types/print/declaration.h"

namespace symtype::cli {
namespace {

/// With "0x", or the 16 bare digits of /proc/kallsyms and of an oops.
std::optional<uint64_t> parse_address(const std::string& text) {
    if (text.starts_with("0x") || text.starts_with("0X")) {
        const std::optional<uint64_t> address = parse_number(text);
        if (!address) throw Error(fmt::format("'{}' is not a hexadecimal address of up to 64 bits", text));
        return address;
    }
    return text.size() == 16 ? parse_number("0x" + text) : std::nullopt;
}

std::string_view caveat(TypedFile& file) {
    if (file.has_symbol_table() || file.primary().format() != "BTF") return {};
    return " in its BTF (a kernel's lacks most variables: ask a vmlinux with DWARF)";
}

/// A comment with what the declaration cannot say: a descriptor, and what tells namesakes apart.
void write_place(const SymbolInfo& symbol, const SymbolInfo::Placement& place, TextOutput& out) {
    const DescriptorPlace descriptor{place.address, place.entry, place.toc};
    if (!descriptor.known() && !place.has_namesake) return;
    out << " /* " << (descriptor.known() ? descriptor.text() : fmt::format("{:#x}", place.address));
    if (place.has_namesake) {
        if (without_version(symbol.name) != symbol.name) out << ", " << printable(symbol.name);
        if (!symbol.source_file.empty()) out << ", " << printable(symbol.source_file);
    }
    out << " */";
}

class TypeCommand final : public Query {
public:
    void declare(Arguments arguments) override {
        declare_input(arguments);
        const Argument symbols =
            arguments.add("SYMBOL", wanted_, "A function or variable: its name, or an address within it");
        arguments.add("--all", all_, "Every function and variable").excludes(symbols);
        arguments.add_examples(
            "  symtype type /sys/kernel/btf/vmlinux tcp_sendmsg\n"
            "  symtype type vmlinux init_task 0xffffffff81234567 --json\n"
            "  symtype type xfs.ko.zst --all");
    }

private:
    void prepare(OpenOptions& /*options*/) override {
        if (wanted_.empty() && !all_) throw Error("type needs a SYMBOL or --all");
    }

    int answer(TypedFile& file, TextOutput& out) override {
        std::vector<SymbolInfo> symbols = all_ ? file.all_symbols() : std::vector<SymbolInfo>();
        bool all_answered = true;
        std::vector<SymbolQuery> queries;
        for (const std::string& text : wanted_) {
            const std::optional<uint64_t> address = parse_address(text);
            queries.push_back(address ? SymbolQuery(*address) : SymbolQuery(text));
        }
        std::vector<std::vector<SymbolInfo>> answers = look_up_symbols(file, queries);
        for (size_t index = 0; index < queries.size(); ++index) {
            const std::string& text = wanted_[index];
            const uint64_t* address = std::get_if<uint64_t>(&queries[index]);
            std::vector<SymbolInfo>& found = answers[index];
            if (found.empty() && address != nullptr)
                report_missing(file, fmt::format("no function or variable is at {:#x}", *address));
            if (found.empty() && address == nullptr)
                report_missing(file,
                               fmt::format("no function or variable is named '{}'{}", text, caveat(file)),
                               file.symbols_like(text));
            all_answered &= std::ranges::any_of(found, &SymbolInfo::typed);
            std::ranges::move(found, std::back_inserter(symbols));
        }
        if (wants_json()) {
            JsonWriter json(out);
            json.array([&] {
                for (const SymbolInfo& symbol : symbols)
                    json.object([&] { write_fields(file, symbol, json); });
            });
        } else {
            if (!all_) look_up_neighbours(file, symbols);
            for (const SymbolInfo& symbol : symbols) write_line(file, symbol, out);
        }
        return all_answered ? Success : NegativeAnswer;
    }

    std::string spell(const TypedFile& file, const SymbolInfo& symbol, std::string_view name) {
        return printers_.try_emplace(symbol.graph, *symbol.graph, file.name())
            .first->second(symbol.type, name);
    }

    static bool is_label(const SymbolInfo& symbol) {
        return !symbol.typed() && symbol.kind == Kind::Variable && symbol.size == 0 && symbol.placement;
    }

    void look_up_neighbours(TypedFile& file, std::span<const SymbolInfo> symbols) {
        std::vector<SymbolQuery> addresses;
        for (const SymbolInfo& symbol : symbols) {
            if (is_label(symbol)) addresses.emplace_back(symbol.placement->address);
        }
        std::vector<std::vector<SymbolInfo>> found = look_up_symbols(file, addresses);
        for (size_t index = 0; index < found.size(); ++index)
            at_labels_[std::get<uint64_t>(addresses[index])] = std::move(found[index]);
    }

    /// A linker script's `a = b` has no type of its own, and may be declared with another than b's.
    void write_variable_in_place_of(const TypedFile& file, const SymbolInfo& label, TextOutput& out) {
        if (!is_label(label)) return;
        for (const SymbolInfo& other : at_labels_[label.placement->address]) {
            if (!other.typed() || other.section != label.section ||
                other.placement->address != label.placement->address)
                continue;
            out << "; at the address of " << spell(file, other, without_version(other.name));
            return;
        }
    }

    void write_line(const TypedFile& file, const SymbolInfo& symbol, TextOutput& out) {
        const std::string_view name = without_version(symbol.name);
        if (symbol.typed()) {
            out << spell(file, symbol, name) << ';';
        } else {
            out << "/* " << printable(name) << ": unknown type";
            write_variable_in_place_of(file, symbol, out);
            out << " */";
        }
        if (symbol.placement) write_place(symbol, *symbol.placement, out);
        out << '\n';
    }

    void write_fields(const TypedFile& file, const SymbolInfo& symbol, JsonWriter& json) {
        const auto field_or_null = [&](std::string_view name, std::string_view text) {
            if (text.empty()) return json.key(name).null();
            json.field(name, text);
        };
        json.field("name", symbol.name);
        json.field("kind", kind_name(symbol.kind));
        field_or_null("declaration", symbol.typed() ? spell(file, symbol, without_version(symbol.name)) : "");
        field_or_null("type", symbol.typed() ? spell(file, symbol, {}) : "");
        // A string, since many readers of JSON round numbers above 2^53.
        field_or_null("address", symbol.placement ? fmt::format("{:#x}", symbol.placement->address) : "");
        if (const auto& place = symbol.placement)
            DescriptorPlace{place->address, place->entry, place->toc}.write_fields(json);
        if (symbol.size) {
            json.field("size", *symbol.size);
        } else {
            json.key("size").null();
        }
        field_or_null("section", symbol.section);
        field_or_null("binding", symbol.placement ? symbol.placement->binding : "");
        field_or_null("source_file", symbol.source_file);
        field_or_null("format", symbol.format);
    }

    std::vector<std::string> wanted_;
    bool all_ = false;
    std::map<uint64_t, std::vector<SymbolInfo>> at_labels_;
    std::map<std::shared_ptr<const TypeGraph>, DeclarationPrinter> printers_;
};

}  // namespace

std::unique_ptr<Command> make_type_command() { return std::make_unique<TypeCommand>(); }

}  // namespace symtype::cli
