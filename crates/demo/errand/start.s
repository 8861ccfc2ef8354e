        .module start
        .globl _main

        .area _HEADER (ABS)
        .org 0x40
        reti
        .org 0x100
        nop
        jp _start

        .area _CODE
_start::
        ld sp, #0xE000
        ld hl, #0xC000
1$:     xor a
        ld (hl+), a
        ld a, h
        cp #0xDF
        jr nz, 1$
        ld a, #1                ; Only VBlank.
        ldh (0xFF), a
        ei
        jp _main

        .area _HOME
        .area _INITIALIZER
        .area _GSINIT
        .area _GSFINAL
        .area _DATA
        .area _INITIALIZED
