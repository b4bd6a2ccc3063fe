#include "ctf/verify.h"

#include "ctf/symbol_tables.h"

namespace symtype::ctf {
namespace {

class Verifier {
public:
    explicit Verifier(const View& view) : view_(view), archive_(view.archive()) {}

    std::vector<std::string> run() && {
        for (uint32_t id = 1; id < view_.size(); ++id) attempt([&] { check_references(TypeId{id}); });
        if (!problems_.empty()) return std::move(problems_);
        if (!attempt([&] { check_loops(); })) return std::move(problems_);
        for (uint32_t id = 1; id < view_.size(); ++id) attempt([&] { check_fields(TypeId{id}); });
        for (const Archive::Entry& entry : archive_.entries()) attempt([&] { check_order(entry.dict); });
        attempt([&] {
            const SymbolTables tables(archive_);
            for (const SymbolEntry& entry : tables.entries()) attempt([&] { check_symbol(entry, tables); });
        });
        return std::move(problems_);
    }

private:
    bool attempt(auto check) {
        try {
            check();
            return true;
        } catch (const Error& error) {
            problems_.emplace_back(error.what());
            return false;
        }
    }

    [[nodiscard]] std::string place_of(TypeId id) const {
        const TypeRef stored = view_.stored_as(id);
        return fmt::format("{}: type {:#x}", archive_.entries()[stored.dict].dict.origin().describe(),
                           stored.id);
    }

    /// Decoding checks them.
    void check_references(TypeId id) {
        static_cast<void>(view_.name(view_.type(id).name));
        for (const Member& member : view_.members(id, scratch_)) static_cast<void>(view_.name(member.name));
    }

    /// Only a pointer in a struct or union can lead back to where it is.
    void check_loops() {
        enum class State : uint8_t { Unseen, Open, Done };
        for (const bool by_value : {true, false}) {
            std::vector<State> states(view_.size());
            std::vector<std::pair<TypeId, bool>> stack;
            for (uint32_t id = view_.size(); id-- > 1;) stack.emplace_back(TypeId{id}, false);
            while (!stack.empty()) {
                const auto [id, leaving] = stack.back();
                stack.pop_back();
                State& state = states[index_of(id)];
                if (!leaving && state == State::Open) fail(place_of(id), "it is defined in terms of itself");
                if (std::exchange(state, leaving || state == State::Done ? State::Done : State::Open) !=
                    State::Unseen)
                    continue;
                stack.emplace_back(id, true);
                const Type type = view_.type(id);
                if (id == TypeId::Void || (by_value ? type.kind == Kind::Pointer : type.is_record()))
                    continue;
                stack.emplace_back(type.target, false);
                for (const Member& member : view_.members(id, scratch_))
                    stack.emplace_back(member.type, false);
            }
        }
    }

    void check_fields(TypeId id) {
        const Type type = view_.type(id);
        if (!type.is_record()) return;
        for (const Member& field : view_.members(id, scratch_)) {
            const Type declared = view_.type(view_.unqualified(field.type));
            const uint64_t bits = declared.kind == Kind::Integer && field.bit_width() == 0
                                      ? declared.bits().width
                                      : field.bit_width();
            const uint64_t bytes =
                bits != 0 ? (field.bit_offset() % 8 + bits + 7) / 8 : view_.size_of(field.type).value_or(0);
            if (!fits(field.bit_offset() / 8, bytes, type.size))
                fail(place_of(id), "its member '{}' ends past its size of {} bytes", view_.name(field.name),
                     type.size);
        }
    }

    /// libctf searches these by halves.
    static void check_order(const Dict& dict) {
        for (const Part part : {Part::ObjectIndex, Part::FunctionIndex, Part::Variables}) {
            if (part != Part::Variables && !dict.has(kIndexesSorted)) continue;
            const Words words = dict.words(part);
            const uint32_t step = part == Part::Variables ? 2 : 1;
            for (uint32_t i = step; i < words.size(); i += step) {
                if (dict.string(words[i - step]) > dict.string(words[i]))
                    fail(dict.origin().describe(), "the name '{}' is out of order", dict.string(words[i]));
            }
        }
    }

    void check_symbol(const SymbolEntry& entry, const SymbolTables& tables) const {
        const TypeId id = view_.find(entry.type);
        const Origin& place = archive_.entries()[entry.type.dict].dict.origin();
        const bool is_function = view_.type(view_.unqualified(id)).kind == Kind::Prototype;
        if (entry.source != SymbolEntry::Source::Variables &&
            entry.source != SymbolEntry::Source{is_function})
            fail(place.describe(), "'{}' is listed as {}", entry.name,
                 is_function ? "data, but its type is a function's" : "a function, but its type is not");
        const uint64_t size = view_.size_of(id).value_or(0);
        const uint64_t room = entry.symbol != 0 ? tables.symbol(entry.symbol).size : 0;
        if (room != 0 && size > room)
            fail(place.describe(), "the symbol '{}' has {} bytes, but its type has {}", entry.name, room,
                 size);
    }

    const View& view_;
    const Archive& archive_;
    std::vector<Member> scratch_;
    std::vector<std::string> problems_;
};

}  // namespace

std::vector<std::string> verify(const View& view) { return Verifier(view).run(); }

}  // namespace symtype::ctf
