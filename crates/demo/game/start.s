; Start-up, interrupt entry, and the few routines that must fit in a blanking period.

        .module start
        .globl _main, _on_vblank, _is_colour, _next_band, _frame_ready, _sprites

STAT = 0x41
SCY = 0x42
SCX = 0x43
LY = 0x44
LYC = 0x45
DMA = 0x46
BGP = 0x47
BCPS = 0x68
BCPD = 0x69
HRAM = 0xFF80
_sprites == 0xC000

        .area _HEADER (ABS)
        .org 0x40
        jp _vblank_interrupt
        .org 0x48
        jp _line_interrupt
        .org 0x100
        nop
        jp _start

        .area _CODE
_start::
        di
        ld sp, #0xE000
        ld e, a                 ; 0x11 on a Game Boy Color
1$:     ldh a, (LY)             ; The LCD may be turned off only in VBlank.
        cp #145
        jr nz, 1$
        xor a
        ldh (0x40), a

        ld hl, #0xC000          ; Every variable starts at zero: there is no initialised data.
2$:     xor a
        ld (hl+), a
        ld a, h
        cp #0xD0
        jr nz, 2$

        ld hl, #dma_routine
        ld bc, #(dma_routine_end - dma_routine) * 256 + (HRAM & 0xFF)
3$:     ld a, (hl+)
        ldh (c), a
        inc c
        dec b
        jr nz, 3$

        ld a, e
        cp #0x11
        jp nz, _main
        ld hl, #_is_colour
        inc (hl)
        jp _main

; Runs from HRAM, the only memory that the CPU can read during the transfer.
dma_routine:
        ld a, #>_sprites
        ldh (DMA), a
        ld a, #40
1$:     dec a
        jr nz, 1$
        ret
dma_routine_end:

_upload_sprites::
        jp HRAM

_vblank_interrupt::
        push af
        push bc
        push de
        push hl
        call _on_vblank
        pop hl
        pop de
        pop bc
        pop af
        reti

_line_interrupt::
        push af
        push hl
        call _start_band
        pop hl
        pop af
        reti

; Waits for the line to end, applies the struct Band at next_band, and moves on to the next.
_start_band::
        ld hl, #_next_band
        ld a, (hl+)
        ld h, (hl)
        ld l, a
        ld a, #0x80             ; Colour 0 of palette 0 is the sky.
        ldh (BCPS), a
1$:     ldh a, (STAT)
        and #2
        jr nz, 1$
        .irp register, SCX, SCY, BGP, BCPD, BCPD, LYC
        ld a, (hl+)
        ldh (register), a
        .endm
        ld a, l
        ld (_next_band), a
        ld a, h
        ld (_next_band + 1), a
        ret

_wait_for_next_frame::
        ld hl, #_frame_ready
        ld (hl), #1
1$:     halt
        bit 0, (hl)
        jr nz, 1$
        ret

; The two copies take the source in DE and the map address in BC.
_copy_column::
        ld h, b
        ld l, c
        ld bc, #32
        .rept 10
        ld a, (de)
        inc de
        ld (hl), a
        add hl, bc
        .endm
        ret

_copy_row::
        ld h, b
        ld l, c
        .rept 20
        ld a, (de)
        inc de
        ld (hl+), a
        .endm
        ret

        .area _HOME
        .area _INITIALIZER
        .area _GSINIT
        .area _GSFINAL
        .area _DATA
        .area _INITIALIZED
