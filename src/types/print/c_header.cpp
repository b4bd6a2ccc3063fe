#include "types/print/c_header.h"

#include <algorithm>

#include "types/print/c_definitions.h"

namespace symtype {
namespace {

// The macros' names are those that BPF programs expect of a vmlinux.h.
constexpr std::string_view kPrologue = R"(#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#if defined(__clang__) && defined(__bpf__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#define __VMLINUX_H_RELOCATABLE
#pragma clang attribute push (__attribute__((preserve_access_index)), apply_to = record)
#endif

#ifndef __ksym
#define __ksym __attribute__((section(".ksyms")))
#endif
#ifndef __weak
#define __weak __attribute__((weak))
#endif
#if !defined(__bpf_fastcall) && __has_attribute(bpf_fastcall)
#define __bpf_fastcall __attribute__((bpf_fastcall))
#elif !defined(__bpf_fastcall)
#define __bpf_fastcall
#endif

)";

constexpr std::string_view kEpilogue = R"(
#ifdef __VMLINUX_H_RELOCATABLE
#pragma clang attribute pop
#endif

#endif /* __VMLINUX_H__ */
)";

/// Puts definitions in an order that C accepts, by a depth-first walk of what each needs.
class HeaderWriter {
public:
    HeaderWriter(const TypeGraph& graph, TextOutput& out, std::string_view place)
        : graph_(graph),
          out_(out),
          place_(place),
          writer_(graph, out, place),
          states_(size_t{graph.size()} * 2) {}

    void run(std::span<const TypeId> roots) {
        find_kfuncs();
        const std::vector<TypeId> all =
            graph_.select({Kind::Struct, Kind::Union, Kind::Enum, Kind::Typedef}, std::nullopt);
        assign_names(all);
        out_ << kPrologue;
        std::vector<TypeId> symbols;
        std::vector<TypeId> nameless_enums;
        if (roots.empty()) {
            roots = all;
            symbols = kfuncs_;
        }
        for (const TypeId id : roots) {
            if (graph_.type(id).is_declaration()) symbols.push_back(id);
        }
        std::ranges::stable_sort(symbols, {}, [&](TypeId id) { return graph_.name_of(id); });
        for (const TypeId id : symbols) writer_.reserve_name(id);

        for (const TypeId id : roots) {
            const Type type = graph_.type(id);
            if (type.named()) {
                provide({id, true});
            } else if (type.kind == Kind::Enum) {
                nameless_enums.push_back(id);
            }
        }
        for (const TypeId id : symbols) provide({id, true});
        for (const TypeId id : nameless_enums) {
            if (!writer_.has_written(id)) writer_.write_definition(id);
        }
        write_symbols(symbols);
        out_ << kEpilogue;
    }

private:
    /// That a type can be named or, if `complete`, that it can be a member.
    struct Need {
        TypeId id;
        bool complete;
        bool opened = false;  ///< What it needs in turn is above it on the stack.
    };
    enum class State : uint8_t { Unmet, Open, Met };

    void find_kfuncs() {
        for (const TypeId id : graph_.select({Kind::DeclTag}, std::nullopt)) {
            const Type tag = graph_.type(id);
            if (tag.detail != kWholeDeclaration || graph_.type(tag.target).kind != Kind::Function) continue;
            if (graph_.name(tag.name) == "bpf_kfunc") kfuncs_.push_back(tag.target);
            if (graph_.name(tag.name) == "bpf_fastcall") fast_calls_.push_back(tag.target);
        }
        std::ranges::sort(kfuncs_);
        kfuncs_.erase(std::unique(kfuncs_.begin(), kfuncs_.end()), kfuncs_.end());
        std::ranges::sort(fast_calls_);
    }

    /// Namesakes are numbered by id, so that a base's types keep their names, and so that every header of one
    /// file agrees. A mere declaration of a tag shares the name of its definition.
    void assign_names(std::span<const TypeId> types) {
        boost::unordered_flat_map<std::string_view, std::vector<TypeId>, TextHash> declarations;
        for (const TypeId id : types) {
            const Type type = graph_.type(id);
            if (type.has(Flag::Incomplete)) declarations[graph_.name(type.name)].push_back(id);
        }
        for (const TypeId id : types) {
            const Type type = graph_.type(id);
            if (!type.named() || type.has(Flag::Incomplete)) continue;
            writer_.reserve_name(id);
            const auto found = declarations.find(graph_.name(type.name));
            if (found == declarations.end()) continue;
            std::erase_if(found->second, [&](TypeId declaration) {
                if (graph_.type(declaration).kind != type.kind) return false;
                writer_.share_name(declaration, id);
                return true;
            });
        }
    }

    State& state_of(TypeId id, bool complete) {
        return states_[size_t{index_of(id)} * 2 + (complete ? 1 : 0)];
    }

    void push(TypeId id, bool complete) {
        if (id != TypeId::Void && state_of(id, complete) != State::Met) stack_.push_back({id, complete});
    }

    void provide(Need root) {
        push(root.id, root.complete);
        while (!stack_.empty()) {
            const Need need = stack_.back();
            State& state = state_of(need.id, need.complete);
            if (state == State::Unmet) {
                state = State::Open;
                stack_.back().opened = true;
                push_needs_of(need);
                continue;
            }
            if (need.opened) {
                meet(need);
            } else if (state == State::Open) {
                fail(place_, "type {} needs its own definition, which C cannot express", index_of(need.id));
            }
            state = State::Met;
            stack_.pop_back();
        }
    }

    void push_needs_of(Need need) {
        const Type type = graph_.type(need.id);
        if (type.kind == Kind::Typedef && need.complete) push(need.id, false);
        if (type.is_modifier() || type.kind == Kind::Variable) return push(type.target, need.complete);
        if (type.kind == Kind::Enum) {
            if (need.complete) push(need.id, false);
            return;
        }
        if (type.is_record() && type.named() && need.complete == type.has(Flag::Incomplete)) {
            if (need.complete) push(need.id, false);
            return;
        }
        if (type.kind != Kind::MemberPointer) push(type.target, type.kind == Kind::Array);
        if (!type.is_record() && type.kind != Kind::Prototype) return;
        const Members members = graph_.members(need.id, scratch_);
        for (size_t i = members.size(); i-- > 0;) push(members[i].type, type.is_record());
    }

    void meet(Need need) {
        const Type type = graph_.type(need.id);
        if (!type.named() && type.kind != Kind::Typedef) return;
        if (type.is_tagged() && type.has(Flag::Incomplete)) {
            if (!need.complete) writer_.write_forward(need.id);
        } else if (type.is_record()) {
            if (need.complete) {
                writer_.write_definition(need.id);
                state_of(need.id, false) = State::Met;
            } else {
                writer_.write_forward(need.id);
            }
        } else if ((type.kind == Kind::Enum || type.kind == Kind::Typedef) && !need.complete) {
            writer_.write_definition(need.id);
        }
    }

    void write_symbols(std::span<const TypeId> symbols) {
        const auto is_kfunc = [&](TypeId id) { return std::ranges::binary_search(kfuncs_, id); };
        for (const TypeId id : symbols) {
            if (is_kfunc(id)) continue;
            out_ << "extern ";
            writer_.write_symbol(id);
            out_ << ";\n";
        }
        if (std::ranges::none_of(symbols, is_kfunc)) return;
        out_ << "#ifndef BPF_NO_KFUNC_PROTOTYPES\n";
        for (const TypeId id : symbols) {
            if (!is_kfunc(id)) continue;
            out_ << (std::ranges::binary_search(fast_calls_, id) ? "extern __bpf_fastcall " : "extern ");
            writer_.write_symbol(id);
            out_ << " __weak __ksym;\n";
        }
        out_ << "#endif\n";
    }

    const TypeGraph& graph_;
    TextOutput& out_;
    std::string_view place_;
    CDefinitionWriter writer_;
    std::vector<TypeId> kfuncs_;
    std::vector<TypeId> fast_calls_;
    std::vector<State> states_;
    std::vector<Need> stack_;
    std::vector<Member> scratch_;
};

}  // namespace

void write_c_header(const TypeGraph& graph, std::span<const TypeId> roots, TextOutput& out,
                    std::string_view place) {
    HeaderWriter(graph, out, place).run(roots);
}

}  // namespace symtype
