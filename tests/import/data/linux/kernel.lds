SECTIONS {
    . = 0x10000000;
    .text : { *(.text) }
    .rodata : { *(.rodata*) }
    __ksymtab_gpl : { *(__ksymtab_gpl) }
    __kcrctab_gpl : { *(__kcrctab_gpl) }
    __ksymtab_strings : { *(__ksymtab_strings) }
    .notes : { *(.note.gnu.build-id) }
    .data : { *(.data.early) *(.data .bss) }
    __init_begin = .;
    .init.text : { *(.init.text) }
    .x86_cpu_dev.init : { *(.x86_cpu_dev.init) }
    .ibt_endbr_seal : { *(.ibt_endbr_seal) }
    __init_end = .;
    .exit.text : { *(.exit.text) }
    per_cpu_start = .;
    .data..percpu DEFINED(per_cpu_slides) ? per_cpu_start : 0 : AT(per_cpu_start) { *(.data..percpu) }
    /DISCARD/ : { *(.eh_frame .note.gnu.property) }
}
