// SPDX-License-Identifier: MIT OR GPL-2.0-only
//
// The x86-64 code of a gate. It is written here and not compiled, so that binding needs no kernel headers
// and gives a module that is ready to load. In C:
//
//     init:  copy_from_kernel_nofault(found, where the build id should be, its size);
//            if (found differs from the build id) refuse;
//            for each provider module:
//                mutex_lock(&module_mutex);
//                module = find_module(its name);
//                if (module && module->state == MODULE_STATE_LIVE && try_module_get(module)) held = module;
//                mutex_unlock(&module_mutex);
//                if (!held || its read-only data does not contain the build id) refuse;
//            return 0;
//     refuse: _printk(why); do as exit does; return -ENOEXEC;
//     exit:  for each provider module: module_put(held);
//
// Until the kernel is recognised, only exports are called, and memory is read in a way that cannot fault.

#include "import/linux/gate_code.h"

namespace symtype::imports {
namespace {

using object::Relocation;
using object::Symbol;

/// A symbol's number, and an offset from it.
struct Place {
    uint32_t symbol = 0;
    int64_t offset = 0;
};

class Assembler {
public:
    using Opcode = std::initializer_list<uint8_t>;
    /// The operands of the jumps that lead to one place further on.
    using Label = std::vector<size_t>;

    [[nodiscard]] size_t here() const { return code.size(); }
    void emit(Opcode bytes) { code.insert(code.end(), bytes); }
    void emit(Opcode opcode, uint64_t operand) {
        emit(opcode);
        append_sized(code, 4, operand, ByteOrder::Little);
    }
    /// An instruction that ends in the distance to a place.
    void emit(Opcode opcode, Place place, uint32_t type = R_X86_64_PC32) {
        emit(opcode, 0);
        relocations.push_back({here() - 4, place.symbol, type, place.offset - 4});
    }
    void jump(Opcode opcode, Label& label) {
        emit(opcode, 0);
        label.push_back(here() - 4);
    }
    void jump_back(Opcode opcode, size_t target) { emit(opcode, target - (here() + opcode.size() + 4)); }
    void land(const Label& label) {
        for (const size_t operand : label)
            store_sized(&code[operand], 4, here() - (operand + 4), ByteOrder::Little);
    }

    std::vector<uint8_t> code;
    std::vector<Relocation> relocations;
};

class GateWriter {
public:
    GateWriter(ModuleEditor& gate, const Setting& setting)
        : gate_(gate),
          setting_(setting),
          kernel_(setting.kernel),
          text_section_(gate.add_section(".text", SHF_EXECINSTR, {}, {}, kAlignment)),
          constants_section_(gate.add_section(".rodata", 0, {})),
          variables_section_(gate.add_section(".data", SHF_WRITE, {})) {}

    GateSymbols write(std::string_view token, std::span<const Provider* const> modules) {
        for (size_t count = modules.size(); count != 0; --count) held_.push_back(variable(8));
        const uint32_t exit = function("cleanup_module", "schedule", [&] { release_modules(); });
        const uint32_t init = function("init_module", "spawn_ksoftirqd", [&] { write_init(modules); });
        add_sites(".return_sites", returns_);
        add_sites(".cfi_sites", preambles_);
        gate_.elf().set_contents(text_section_, std::move(text_.code));
        gate_.symbols().set_relocations(text_section_, ".text", std::move(text_.relocations));
        gate_.elf().set_contents(constants_section_, std::move(constants_));
        gate_.elf().set_contents(variables_section_, std::vector<uint8_t>(variables_size_));
        return {init, exit,
                gate_.symbols().add_symbol({.name = token,
                                            .size = 1,
                                            .section = constants_section_,
                                            .type = STT_OBJECT,
                                            .binding = STB_GLOBAL})};
    }

private:
    static constexpr uint64_t kAlignment = 16;

    Place constant(Bytes bytes) {
        const auto offset = static_cast<int64_t>(constants_.size());
        constants_.insert(constants_.end(), bytes.begin(), bytes.end());
        constants_.push_back(0);
        return {gate_.symbols().section_symbol(constants_section_), offset};
    }
    Place text(std::string_view text) { return constant(as_bytes(text)); }
    Place variable(uint64_t size) {
        const auto offset = static_cast<int64_t>(variables_size_);
        variables_size_ += align_up(size, 8);
        return {gate_.symbols().section_symbol(variables_section_), offset};
    }
    Place exported(std::string_view name) { return {gate_.refer_to(kernel_.needed_export(name))}; }
    Place in_kernel(uint64_t address) {
        const Address anchored = anchored_in_kernel(kernel_, address);
        return {gate_.refer_to(*anchored.anchor), anchored.addend};
    }
    Place unexported(std::string_view name) {
        const std::optional<Symbol> symbol = kernel_.find_symbol(name);
        if (!symbol) fail(kernel_.file().name(), "has no {}, which a gate needs to hold other modules", name);
        return in_kernel(symbol->address);
    }
    void call(Place function) { text_.emit({0xe8}, function, R_X86_64_PLT32); }

    /// The kernel calls both functions through pointers, so each needs an ENDBR and, under kCFI, the preamble
    /// of `model`, which has the same type. Without ORC data, the unwinder follows %rbp.
    uint32_t function(std::string_view name, std::string_view model,
                      const std::function<void()>& write_body) {
        const std::optional<Symbol> same_type = kernel_.find_symbol(model);
        const Blob preamble = same_type ? kernel_.cfi_preamble(*same_type) : Blob();
        if (preamble.empty() && kernel_.find_symbol("__cfi_schedule"))
            fail(kernel_.file().name(), "has no kCFI preamble of {}, which a gate needs", model);
        text_.code.resize(align_up(text_.here() + preamble.size(), kAlignment) - preamble.size(), 0xcc);
        if (!preamble.empty()) preambles_.push_back(text_.here());
        text_.code.insert(text_.code.end(), preamble.bytes().begin(), preamble.bytes().end());

        const size_t start = text_.here();
        text_.emit({0xf3, 0x0f, 0x1e, 0xfa});  // endbr64
        text_.emit({0x55});                    // push %rbp
        text_.emit({0x48, 0x89, 0xe5});        // mov %rsp, %rbp
        text_.emit({0x53});                    // push %rbx
        write_body();
        text_.emit({0x5b});  // pop %rbx
        text_.emit({0x5d});  // pop %rbp
        if (constexpr std::string_view kThunk = "__x86_return_thunk";
            kernel_.find_export(kThunk) != nullptr) {
            returns_.push_back(text_.here());
            text_.emit({0xe9}, exported(kThunk), R_X86_64_PLT32);  // jmp
        } else {
            text_.emit({0xc3, 0xcc});  // ret; int3
        }
        return gate_.symbols().add_symbol({.name = name,
                                           .value = start,
                                           .size = text_.here() - start,
                                           .section = text_section_,
                                           .type = STT_FUNC,
                                           .binding = STB_GLOBAL});
    }

    void release_modules() {
        if (!setting_.layout.exit) return;
        for (const Place held : held_) {
            text_.emit({0x48, 0x8b, 0x3d}, held);  // mov held, %rdi
            call(exported("module_put"));          // which ignores null
        }
    }

    void write_init(std::span<const Provider* const> modules) {
        check_kernel();
        for (size_t index = 0; index < modules.size(); ++index) {
            hold_module(*modules[index], held_[index]);
            check_module(*modules[index], held_[index]);
        }
        Assembler::Label done;
        text_.emit({0x31, 0xc0});  // xor %eax, %eax
        text_.jump({0xe9}, done);  // jmp

        text_.land(refuse_);
        if (kernel_.find_export("_printk") != nullptr) {
            text_.emit({0x48, 0x8d, 0x3d}, text("\0013%s\n"));  // lea format, %rdi; at level KERN_ERR
            text_.emit({0x48, 0x89, 0xde});                     // mov %rbx, %rsi
            call(exported("_printk"));
        }
        release_modules();
        constexpr int kNoExec = 8;                            // ENOEXEC, as for any module of another kernel
        text_.emit({0xb8}, static_cast<uint32_t>(-kNoExec));  // mov $-ENOEXEC, %eax
        text_.land(done);
    }

    /// Sets what a jump to `refuse_` will say.
    void set_reason(std::string_view reason) {
        text_.emit({0x48, 0x8d, 0x1d},
                   text(fmt::format("symtype: {} needs {}", setting_.importer.name(), reason)));  // lea, %rbx
    }

    /// Sets the zero flag if %rsi points to the build id.
    void compare_build_id(const Provider& provider) {
        text_.emit({0x48, 0x8d, 0x3d}, constant(provider.build_id().bytes()));  // lea id, %rdi
        text_.emit({0xb9}, provider.build_id().size());                         // mov $size, %ecx
        text_.emit({0xf3, 0xa6});                                               // repe cmpsb
    }

    void check_kernel() {
        set_reason(fmt::format("the kernel with build id {}, and this is another", kernel_.build_id_text()));
        const Place found = variable(kernel_.build_id().size());
        text_.emit({0x48, 0x8d, 0x3d}, found);                                  // lea found, %rdi
        text_.emit({0x48, 0x8d, 0x35}, in_kernel(kernel_.build_id_address()));  // lea id, %rsi
        text_.emit({0xba}, kernel_.build_id().size());                          // mov $size, %edx
        call(exported("copy_from_kernel_nofault"));
        text_.emit({0x85, 0xc0});               // test %eax, %eax
        text_.jump({0x0f, 0x85}, refuse_);      // jne
        text_.emit({0x48, 0x8d, 0x35}, found);  // lea found, %rsi
        compare_build_id(kernel_);
        text_.jump({0x0f, 0x85}, refuse_);  // jne
    }

    /// Takes a reference before the check, so that the module cannot be swapped afterwards.
    void hold_module(const Provider& module, Place held) {
        const Place mutex = unexported("module_mutex");
        const bool has_lockdep = kernel_.find_export("mutex_lock") == nullptr;
        text_.emit({0x48, 0x8d, 0x3d}, mutex);  // lea mutex, %rdi
        text_.emit({0x31, 0xf6});               // xor %esi, %esi; lockdep's subclass
        call(exported(has_lockdep ? "mutex_lock_nested" : "mutex_lock"));
        text_.emit({0x48, 0x8d, 0x3d}, text(module.name()));  // lea name, %rdi
        call(unexported("find_module"));

        Assembler::Label unlock;
        text_.emit({0x48, 0x89, 0xc3});                   // mov %rax, %rbx
        text_.emit({0x48, 0x85, 0xc0});                   // test %rax, %rax
        text_.jump({0x0f, 0x84}, unlock);                 // je
        text_.emit({0x8b, 0x83}, setting_.layout.state);  // mov state(%rbx), %eax
        text_.emit({0x85, 0xc0});                         // test %eax, %eax; MODULE_STATE_LIVE is 0
        text_.jump({0x0f, 0x85}, unlock);                 // jne
        if (setting_.layout.exit) {
            text_.emit({0x48, 0x89, 0xdf});  // mov %rbx, %rdi
            call(exported("try_module_get"));
            text_.emit({0x84, 0xc0});          // test %al, %al
            text_.jump({0x0f, 0x84}, unlock);  // je
        }
        text_.emit({0x48, 0x89, 0x1d}, held);  // mov %rbx, held
        text_.land(unlock);
        text_.emit({0x48, 0x8d, 0x3d}, mutex);  // lea mutex, %rdi
        call(exported("mutex_unlock"));
    }

    /// The loader decides where a module's notes are, so all its read-only data is searched.
    void check_module(const Provider& module, Place held) {
        set_reason(fmt::format("module {}, which is not loaded", module.name()));
        text_.emit({0x48, 0x8b, 0x05}, held);  // mov held, %rax
        text_.emit({0x48, 0x85, 0xc0});        // test %rax, %rax
        text_.jump({0x0f, 0x84}, refuse_);     // je

        set_reason(fmt::format("module {} with build id {}, and another is loaded", module.name(),
                               module.build_id_text()));
        text_.emit({0x48, 0x8b, 0x90}, setting_.layout.rodata_base);  // mov base(%rax), %rdx
        text_.emit({0x8b, 0x80}, setting_.layout.rodata_size);        // mov size(%rax), %eax
        const size_t next = text_.here();
        text_.emit({0x48, 0x3d}, module.build_id().size());  // cmp $size, %rax
        text_.jump({0x0f, 0x8c}, refuse_);                   // jl
        text_.emit({0x48, 0x89, 0xd6});                      // mov %rdx, %rsi
        text_.emit({0x48, 0x83, 0xc2, 0x04});                // add $4, %rdx; the alignment of notes
        text_.emit({0x48, 0x83, 0xe8, 0x04});                // sub $4, %rax
        compare_build_id(module);
        text_.jump_back({0x0f, 0x85}, next);  // jne
    }

    /// Lists places that the kernel patches for its mitigations.
    void add_sites(std::string_view name, std::span<const size_t> offsets) {
        if (offsets.empty()) return;
        std::vector<Relocation> relocations;
        for (const size_t offset : offsets) {
            relocations.push_back({relocations.size() * 4, gate_.symbols().section_symbol(text_section_),
                                   R_X86_64_PC32, static_cast<int64_t>(offset)});
        }
        gate_.add_section(name, 0, std::vector<uint8_t>(offsets.size() * 4), std::move(relocations));
    }

    ModuleEditor& gate_;
    const Setting& setting_;
    const Provider& kernel_;
    uint32_t text_section_;
    uint32_t constants_section_;
    uint32_t variables_section_;
    Assembler text_;
    std::vector<uint8_t> constants_;
    uint64_t variables_size_ = 0;
    std::vector<Place> held_;
    Assembler::Label refuse_;
    std::vector<size_t> returns_;
    std::vector<size_t> preambles_;
};

}  // namespace

GateSymbols add_gate_code(ModuleEditor& gate, std::string_view token, const Setting& setting,
                          std::span<const Provider* const> modules) {
    return GateWriter(gate, setting).write(token, modules);
}

}  // namespace symtype::imports
