#include "kernel/objtool/dialect.h"

#include "support/error.h"

namespace symtype::objtool {
namespace {

using enum OrcBase;

constexpr std::array kEarlierBases = {None, PreviousSp, Dx, Di, Bp, Sp, R10, R13, BpIndirect, SpIndirect};
constexpr std::array kLaterBases = {None, Ax, Dx, Sp, Bp, Di, R10, R13, PreviousSp, SpIndirect, BpIndirect};

constexpr std::string_view kNoreturn = R"(
    __fortify_panic __ia32_sys_exit __ia32_sys_exit_group __kunit_abort __module_put_and_kthread_exit
    __stack_chk_fail __tdx_hypercall_failed __ubsan_handle_builtin_unreachable __x64_sys_exit
    __x64_sys_exit_group arch_cpu_idle_dead bch2_trans_in_restart_error bch2_trans_restart_error
    cpu_bringup_and_idle cpu_startup_entry do_exit do_group_exit do_task_dead ex_handler_msr_mce
    hlt_play_dead hv_ghcb_terminate kthread_complete_and_exit kthread_exit kunit_try_catch_throw
    machine_real_restart make_task_dead mpt_halt_firmware nmi_panic_self_stop panic panic_smp_self_stop
    rest_init rewind_stack_and_make_dead rust_begin_unwind rust_helper_BUG sev_es_terminate start_kernel
    stop_this_cpu usercopy_abort x86_64_start_kernel x86_64_start_reservations xen_cpu_bringup_again
    xen_start_kernel)";

/// The mangled names of Rust's panics.
constexpr std::string_view kRustNoreturn = R"(
    _R*_4core3num20from_str_radix_panic _R*_4core3num22from_ascii_radix_panic
    _R*_4core3num28from_ascii_bytes_radix_panic _R*_4core3str16slice_error_fail
    _R*_4core5slice5index*slice_*_fail _R*_4core5sliceSp15copy_from_slice17len_mismatch_fail
    _R*_4core6option13expect_failed _R*_4core6option13unwrap_failed _R*_4core6result13unwrap_failed
    _R*_4core6result13unwrap_failed19unwrap_failed_inner _R*_4core9panicking11panic_const24panic_const_*
    _R*_4core9panicking13assert_failed* _R*_4core9panicking14panic_explicit
    _R*_4core9panicking14panic_nounwind _R*_4core9panicking16todo_default_msg
    _R*_4core9panicking17panic_default_msg _R*_4core9panicking18panic_bounds_check
    _R*_4core9panicking18panic_nounwind_fmt _R*_4core9panicking19assert_failed_inner
    _R*_4core9panicking23unreachable_default_msg _R*_4core9panicking25unimplemented_default_msg
    _R*_4core9panicking30panic_null_pointer_dereference
    _R*_4core9panicking32panic_null_reference_constructed
    _R*_4core9panicking36panic_misaligned_pointer_dereference _R*_4core9panicking5panic
    _R*_4core9panicking9panic_fmt _R*_7___rustc17rust_begin_unwind)";

constexpr std::string_view kUserAccessSafe = R"(
    __asan_load16_noabort __asan_load1_noabort __asan_load2_noabort __asan_load4_noabort
    __asan_load8_noabort __asan_loadN_noabort __asan_report_load16_noabort __asan_report_load1_noabort
    __asan_report_load2_noabort __asan_report_load4_noabort __asan_report_load8_noabort
    __asan_report_load_n_noabort __asan_report_store16_noabort __asan_report_store1_noabort
    __asan_report_store2_noabort __asan_report_store4_noabort __asan_report_store8_noabort
    __asan_report_store_n_noabort __asan_store16_noabort __asan_store1_noabort __asan_store2_noabort
    __asan_store4_noabort __asan_store8_noabort __asan_storeN_noabort __kasan_check_read __kasan_check_write
    __kcsan_check_access __kcsan_mb __kcsan_release __kcsan_rmb __kcsan_wmb __msan_chain_origin
    __msan_get_context_state __msan_instrument_asm_store __msan_metadata_ptr_for_load_1
    __msan_metadata_ptr_for_load_2 __msan_metadata_ptr_for_load_4 __msan_metadata_ptr_for_load_8
    __msan_metadata_ptr_for_load_n __msan_metadata_ptr_for_store_1 __msan_metadata_ptr_for_store_2
    __msan_metadata_ptr_for_store_4 __msan_metadata_ptr_for_store_8 __msan_metadata_ptr_for_store_n
    __msan_poison_alloca __msan_warning __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_cmp2
    __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp1
    __sanitizer_cov_trace_const_cmp2 __sanitizer_cov_trace_const_cmp4 __sanitizer_cov_trace_const_cmp8
    __sanitizer_cov_trace_pc __sanitizer_cov_trace_switch __stack_chk_fail
    __tsan_atomic16_compare_exchange_strong __tsan_atomic16_compare_exchange_val
    __tsan_atomic16_compare_exchange_weak __tsan_atomic16_exchange __tsan_atomic16_fetch_add
    __tsan_atomic16_fetch_and __tsan_atomic16_fetch_nand __tsan_atomic16_fetch_or __tsan_atomic16_fetch_sub
    __tsan_atomic16_fetch_xor __tsan_atomic16_load __tsan_atomic16_store
    __tsan_atomic32_compare_exchange_strong __tsan_atomic32_compare_exchange_val
    __tsan_atomic32_compare_exchange_weak __tsan_atomic32_exchange __tsan_atomic32_fetch_add
    __tsan_atomic32_fetch_and __tsan_atomic32_fetch_nand __tsan_atomic32_fetch_or __tsan_atomic32_fetch_sub
    __tsan_atomic32_fetch_xor __tsan_atomic32_load __tsan_atomic32_store
    __tsan_atomic64_compare_exchange_strong __tsan_atomic64_compare_exchange_val
    __tsan_atomic64_compare_exchange_weak __tsan_atomic64_exchange __tsan_atomic64_fetch_add
    __tsan_atomic64_fetch_and __tsan_atomic64_fetch_nand __tsan_atomic64_fetch_or __tsan_atomic64_fetch_sub
    __tsan_atomic64_fetch_xor __tsan_atomic64_load __tsan_atomic64_store
    __tsan_atomic8_compare_exchange_strong __tsan_atomic8_compare_exchange_val
    __tsan_atomic8_compare_exchange_weak __tsan_atomic8_exchange __tsan_atomic8_fetch_add
    __tsan_atomic8_fetch_and __tsan_atomic8_fetch_nand __tsan_atomic8_fetch_or __tsan_atomic8_fetch_sub
    __tsan_atomic8_fetch_xor __tsan_atomic8_load __tsan_atomic8_store __tsan_atomic_signal_fence
    __tsan_atomic_thread_fence __tsan_func_entry __tsan_func_exit __tsan_read1 __tsan_read16 __tsan_read2
    __tsan_read4 __tsan_read8 __tsan_read_range __tsan_read_write1 __tsan_read_write16 __tsan_read_write2
    __tsan_read_write4 __tsan_read_write8 __tsan_unaligned_read16 __tsan_unaligned_write16
    __tsan_volatile_read1 __tsan_volatile_read16 __tsan_volatile_read2 __tsan_volatile_read4
    __tsan_volatile_read8 __tsan_volatile_write1 __tsan_volatile_write16 __tsan_volatile_write2
    __tsan_volatile_write4 __tsan_volatile_write8 __tsan_write1 __tsan_write16 __tsan_write2 __tsan_write4
    __tsan_write8 __tsan_write_range __ubsan_handle_load_invalid_value __ubsan_handle_shift_out_of_bounds
    __ubsan_handle_type_mismatch __ubsan_handle_type_mismatch_v1 check_kcov_mode
    copy_mc_enhanced_fast_string copy_mc_fragile copy_mc_fragile_handle_tail copy_to_nontemporal
    csum_partial_copy_generic ftrace_likely_update kasan_check_range kasan_report
    kcsan_check_scoped_accesses kcsan_disable_current kcsan_enable_current_nowarn kcsan_found_watchpoint
    kcsan_setup_watchpoint kmsan_copy_to_user kmsan_disable_current kmsan_enable_current kmsan_report
    kmsan_unpoison_entry_regs kmsan_unpoison_memory rep_movs_alternative rep_stos_alternative
    ubsan_type_mismatch_common write_comp_data)";

std::vector<NamesWithRole> with_common_symbols(std::vector<NamesWithRole> symbols) {
    symbols.insert(symbols.end(),
                   {{IndirectThunk, "__x86_indirect_*"},
                    {ReturnThunk, "__x86_return_thunk"},
                    {Embedded, "retbleed_return_thunk srso_safe_ret"},
                    {StaticCall, "__SCT__*"},
                    {Fentry, "__fentry__"},
                    {Coverage, "__sanitizer_cov_*"},
                    {Noreturn, kNoreturn},
                    {Noreturn, kRustNoreturn},
                    {UserAccessSafe, kUserAccessSafe},
                    {NoinstrSafe, "__ubsan_handle_*"},
                    {SanitizerTrap, "__asan_handle_no_return __ubsan_handle_builtin_unreachable"},
                    {Preamble, "__cfi_* __pfx_* __pi___cfi_* __pi___pfx_*"},
                    {LegacyModuleEntry, "init_module cleanup_module"}});
    return symbols;
}

Dialect linux_6_12() {
    return {
        .name = "6.12",
        .orc_bases = kEarlierBases,
        .orc_header = "fe5d32bf581bd63b2ca9a5c65ba5a625eab3fe24",
        .typed_annotations = false,
        .later_options = false,
        .is_strict = false,
        .cfi_sites_by_symbol = false,
        .alternatives_in_order = false,
        .alternatives_by_feature = true,
        .sites_in_replacements = false,
        .lists_embedded_calls = true,
        .named_jumps_are_calls = true,
        .prefixes_are_listed = false,
        .local_addresses_count = false,
        .symbols = with_common_symbols({{Noreturn, "__reiserfs_panic bch2_trans_unlocked_error snp_abort"},
                                        {Coverage, "__tsan_func_* __tsan_atomic_signal_fence"},
                                        {UserAccessSafe, "stackleak_track_stack"}}),
        .metadata_sections = R"(
                .discard* .debug* .altinstructions .ibt_endbr_seal .kcfi_traps .orc_unwind_ip
                .parainstructions .retpoline_sites .smp_locks .static_call_sites _error_injection_whitelist
                _kprobe_blacklist __bug_table __ex_table __jump_table __mcount_loc
                *__patchable_function_entries*)",
        .paravirt_tables = {{"pv_ops", "xen_cpu_ops", "xen_irq_ops", "xen_mmu_ops"}}};
}

Dialect linux_7_2() {
    return {.name = "7.2",
            .orc_bases = kLaterBases,
            .orc_header = "137c36ad7627c4dd55932176bb0ecdbd5041fc82",
            .typed_annotations = true,
            .later_options = true,
            .is_strict = true,
            .cfi_sites_by_symbol = true,
            .alternatives_in_order = true,
            .alternatives_by_feature = false,
            .sites_in_replacements = true,
            .lists_embedded_calls = false,
            .named_jumps_are_calls = false,
            .prefixes_are_listed = true,
            .local_addresses_count = true,
            .symbols = with_common_symbols(
                {{Noreturn,
                  "acpi_processor_ffh_play_dead bch2_trans_unlocked_or_in_restart_error mwait_play_dead "
                  "native_play_dead vpanic"},
                 {IndirectThunk, "__pi___x86_indirect_*"},
                 {ReturnThunk, "__pi___x86_return_thunk"},
                 {Embedded, "srso_alias_safe_ret"},
                 {UserAccessSafe, "__sanitizer_cov_stack_depth"}}),
            .metadata_sections = R"(
                .discard* .debug* .altinstructions .call_sites .ibt_endbr_seal .init.klp_funcs .kcfi_traps
                .llvm.call-graph-profile .llvm_bb_addr_map .orc_unwind_ip .retpoline_sites .return_sites
                .smp_locks .static_call_sites _error_injection_whitelist _kprobe_blacklist __bug_table
                __ex_table __jump_table __mcount_loc __patchable_function_entries __tracepoints)",
            .paravirt_tables = {{"pv_ops"}, {"pv_ops_lock"}}};
}

}  // namespace

std::span<const Dialect> all_dialects() {
    static const std::array dialects = {linux_6_12(), linux_7_2()};
    return dialects;
}

const Dialect& dialect_named(std::string_view name) {
    std::vector<std::string_view> known;
    for (const Dialect& dialect : all_dialects()) {
        if (dialect.name == name) return dialect;
        known.push_back(dialect.name);
    }
    throw Error(fmt::format("the kernel '{}' is not known; these are: {}", name, fmt::join(known, ", ")));
}

}  // namespace symtype::objtool
