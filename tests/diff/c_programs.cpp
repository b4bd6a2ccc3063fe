#include "diff/c_programs.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <functional>

#include "harness/random_programs.h"

namespace symtype::test {
namespace {

/// A declaration whose type has '@' where the name goes.
struct Item {
    std::string name;
    std::string type;
    uint32_t number = 0;  ///< A bit-field's width, or an enumerator's value.

    [[nodiscard]] std::string text() const { return std::string(type).replace(type.find('@'), 1, name); }
};

struct Group {
    Item head;
    std::vector<Item> items;
    bool is_variadic = false;
};

constexpr std::array kScalars = {"char @",       "unsigned char @",      "short @", "unsigned @", "int @",
                                 "long @",       "unsigned long long @", "_Bool @", "float @",    "double @",
                                 "long double @"};
/// No random type is one of these, or is equivalent to one.
constexpr std::array kOtherTypes = {"unsigned short @", "unsigned __int128 @"};

class Maker {
public:
    explicit Maker(uint32_t seed) : dice_(seed), result_{fmt::format("p{}_", seed)} {}

    ChangedProgram run() && {
        make();
        result_.before = text();
        change();
        result_.after = text();
        return std::move(result_);
    }

private:
    template <typename List>
    auto& any_of(List& list) {
        return list[dice_.below(static_cast<uint32_t>(list.size()))];
    }
    auto any_place(std::vector<Item>& items, uint32_t past_end = 0) {
        return items.begin() + dice_.below(static_cast<uint32_t>(items.size()) + past_end);
    }
    std::string fresh(std::string_view stem) { return fmt::format("{}{}{}", result_.prefix, stem, ++names_); }
    static std::string wrap(const std::string& type, const std::string& declarator) {
        return Item{declarator, type}.text();
    }

    /// One that a function can take or return.
    std::string value_type(unsigned depth = 0) {
        switch (dice_.below(depth < 2 ? 9 : 5)) {
            case 0:
                return any_of(enums_).head.type;
            case 1:
                return wrap(any_of(records_).head.type, "*@");
            case 2:
                return typedefs_.empty() ? "void *@" : any_of(typedefs_).name + " @";
            case 3:
                return complete_ == 0 ? "const char *@" : records_[dice_.below(complete_)].head.type;
            case 5:
                return wrap(value_type(depth + 1), dice_.one_in(2) ? "*@" : "const *@");
            case 6:
                return wrap(value_type(depth + 1),
                            fmt::format("(*@)({}, {})", wrap(value_type(depth + 1), ""),
                                        wrap(value_type(depth + 1), "")));
            default:
                return any_of(kScalars);
        }
    }

    std::string object_type() {
        switch (dice_.below(9)) {
            case 0:
                return wrap(value_type(), fmt::format("@[{}]", 1 + dice_.below(4)));
            case 1:
                return wrap(value_type(), "@[2][3]");
            case 2:
                return wrap(value_type(), "volatile @");
            default:
                return value_type();
        }
    }

    Item member() {
        if (dice_.one_in(5))
            return {fresh("m"), dice_.one_in(2) ? "unsigned @" : "int @", 1 + dice_.below(20)};
        return {fresh("m"), object_type()};
    }

    void make() {
        for (uint32_t count = 1 + dice_.below(2); count > 0; --count) {
            Group& group = enums_.emplace_back(Group{{fresh("e")}});
            group.head.type = "enum " + group.head.name + " @";
            for (uint32_t at = 0, end = 2 + dice_.below(4); at < end; ++at)
                group.items.push_back({fresh("E"), "@", at * 2});
        }
        for (uint32_t count = 2 + dice_.below(4); count > 0; --count) {
            const std::string name = fresh("s");
            const bool is_union = records_.size() > 1 && dice_.one_in(3);
            records_.push_back({{name, (is_union ? "union " : "struct ") + name + " @"}});
        }
        for (uint32_t count = 1 + dice_.below(2); count > 0; --count) {
            Item alias{fresh("t"), value_type()};
            typedefs_.push_back(std::move(alias));
        }
        for (; complete_ < records_.size(); ++complete_) {
            for (uint32_t count = 3 + dice_.below(4); count > 0; --count)
                records_[complete_].items.push_back(member());
        }
        for (uint32_t count = 2 + dice_.below(3); count > 0; --count) {
            Group& function = functions_.emplace_back(Group{{fresh("f"), value_type()}});
            for (uint32_t left = 2 + dice_.below(3); left > 0; --left)
                function.items.push_back({fresh("a"), value_type()});
            variables_.push_back({fresh("v"), object_type()});
        }
        // Each type stays within reach, whatever else is removed.
        for (const auto* groups : {&enums_, &records_}) {
            for (const Group& group : *groups)
                anchors_ += Item{fresh("keep"), wrap(group.head.type, "*@")}.text() + ";\n";
        }
        for (const Item& alias : typedefs_) anchors_ += fmt::format("{} *{};\n", alias.name, fresh("keep"));
    }

    [[nodiscard]] std::string text() const {
        std::string text;
        for (const Group& group : enums_) {
            text += wrap(group.head.type, "{");
            for (const Item& item : group.items) text += fmt::format(" {} = {},", item.name, item.number);
            text += " };\n";
        }
        for (const Group& group : records_) text += wrap(group.head.type, ";\n");
        for (const Item& alias : typedefs_) text += "typedef " + alias.text() + ";\n";
        for (const Group& group : records_) {
            text += wrap(group.head.type, "{");
            for (const Item& item : group.items)
                text += ' ' + item.text() + (item.number != 0 ? fmt::format(":{};", item.number) : ";");
            text += " };\n";
        }
        for (const Group& function : functions_) {
            std::vector<std::string> parameters;
            parameters.reserve(function.items.size() + 1);
            for (const Item& item : function.items) parameters.push_back(item.text());
            if (function.is_variadic) parameters.emplace_back("...");
            text += wrap(function.head.type,
                         fmt::format("{}({})", function.head.name, fmt::join(parameters, ", "))) +
                    " {}\n";
        }
        for (const Item& variable : variables_) text += variable.text() + ";\n";
        return text + anchors_;
    }

    void expect(std::string title, std::string_view change, std::string_view name,
                std::optional<Impact> impact) {
        result_.title = std::move(title);
        result_.changes.push_back(fmt::format("{} {}", change, name));
        result_.impact = impact;
    }
    static std::string title_of(const Group& group) {
        return group.head.type.substr(0, group.head.type.size() - 2);
    }

    void change() {
        const uint32_t choice = dice_.below(24);
        choice < 9    ? change_record(choice)
        : choice < 13 ? change_enum(choice - 9)
                      : change_symbol(choice - 13);
    }

    void change_record(uint32_t choice) {
        // The first two are structs, in which order matters.
        Group& record = choice == 0 ? records_[dice_.below(2)] : any_of(records_);
        std::vector<Item>& items = record.items;
        const auto place = any_place(items);
        const std::string name = place->name;
        const auto note = [&](std::string_view change, std::string_view member,
                              std::optional<Impact> impact) {
            expect(title_of(record), change, member, impact);
        };
        if (choice == 0) {
            note("member-moved", items[0].name, Impact::Breaking);
            std::rotate(items.begin(), items.begin() + 1, items.end());
        } else if (choice == 1) {
            note("member-added", items.insert(any_place(items, 1), {fresh("m"), any_of(kScalars)})->name,
                 std::nullopt);
        } else if (choice == 2) {
            items.erase(place);
            note("member-removed", name, Impact::Breaking);
        } else if (choice == 3) {
            place->name = fresh("m");
            note("member-renamed", name, Impact::Compatible);
        } else if (choice == 4) {
            *place = {fresh("m"), fmt::format("struct {{ {}{}; }} @", place->text(),
                                              place->number != 0 ? fmt::format(":{}", place->number) : "")};
            note("member-nested", name, std::nullopt);
            note("member-added", place->name, std::nullopt);
        } else if (choice == 5) {
            place->type = wrap(place->type, "const @");
            note("member-type", name, Impact::Compatible);
        } else if (place->number != 0) {
            place->number += 1 + dice_.below(8);
            note("member-width", name, Impact::Breaking);
        } else {
            place->type = choice == 6 ? wrap(place->type, "@[2]") : any_of(kOtherTypes);
            note("member-type", name, Impact::Breaking);
        }
    }

    void change_enum(uint32_t choice) {
        Group& group = any_of(enums_);
        const auto place = any_place(group.items);
        const std::string name = place->name;
        if (choice == 0) {
            expect(title_of(group), "enumerator-added",
                   group.items.insert(place, {fresh("E"), "@", 99})->name, Impact::Compatible);
        } else if (choice == 1) {
            group.items.erase(place);
            expect(title_of(group), "enumerator-removed", name, Impact::Breaking);
        } else if (choice == 2) {
            place->name = fresh("E");
            expect(title_of(group), "enumerator-renamed", name, Impact::Compatible);
        } else {
            ++place->number;
            expect(title_of(group), "enumerator-value", name, Impact::Breaking);
        }
    }

    void change_symbol(uint32_t choice) {
        Group& function = any_of(functions_);
        const std::string name = function.head.name;
        Item& variable = any_of(variables_);
        Item& alias = any_of(typedefs_);
        const auto note = [&](std::string_view change) { expect(name, change, "", Impact::Breaking); };
        if (choice == 0) {
            function.items.insert(any_place(function.items, 1), {fresh("a"), value_type()});
            note("parameter-added");
        } else if (choice == 1) {
            function.items.erase(any_place(function.items));
            note("parameter-removed");
        } else if (choice == 2) {
            any_of(function.items).type = any_of(kOtherTypes);
            note("parameter-type");
        } else if (choice == 3) {
            function.head.type = any_of(kOtherTypes);
            note("result-type");
        } else if (choice == 4) {
            function.is_variadic = true;
            note("property");
        } else if (choice == 5) {
            std::erase_if(functions_, [&](const Group& other) { return other.head.name == name; });
            note("removed");
        } else if (choice == 6) {
            variables_.push_back({fresh("v"), object_type()});
            expect(variables_.back().name, "added", "", Impact::Compatible);
        } else if (choice == 7) {
            variable.type = any_of(kOtherTypes);
            expect(variable.name, "type", "", Impact::Breaking);
        } else if (choice == 8) {
            variable.type = wrap(variable.type, "const @");
            expect(variable.name, "type", "", Impact::Breaking);
        } else {
            alias.type = any_of(kOtherTypes);
            expect("typedef " + alias.name, "type", "", Impact::Breaking);
        }
    }

    Dice dice_;
    ChangedProgram result_;
    uint32_t names_ = 0;
    uint32_t complete_ = 0;  ///< How many records can be held by value.
    std::vector<Group> enums_;
    std::vector<Group> records_;
    std::vector<Item> typedefs_;
    std::vector<Group> functions_;
    std::vector<Item> variables_;
    std::string anchors_;
};

}  // namespace

ChangedProgram changed_program(uint32_t seed) { return Maker(seed).run(); }

}  // namespace symtype::test
