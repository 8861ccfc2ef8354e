; Bugs in assembly.

        .module slips
        .globl _level_coins, _lives, _play_thud, _read_buttons, _wait_for_next_frame

NR12 = 0x12
NR13 = 0x13
BGP = 0x47
IE = 0xFF
ROM_BANK = 0x2000
TRAIL_BYTES = 8
_streak == 0xFFA0

        .area _DATA
_pose:: .ds 1
_hook:: .ds 2

        .area _CODE
; The buffer on the stack is cleared from its second word on, so the last stores miss it.
_clear_trail::
        add sp, #-TRAIL_BYTES
        ldhl sp, #2
        ld b, #TRAIL_BYTES
        xor a
1$:     ld (hl+), a             ; BUG: wild_store
        dec b
        jr nz, 1$
        add sp, #TRAIL_BYTES
        ret

; The early return skips the pop.
_count_coins_left::
        ld hl, #_level_coins
        ld b, #16
1$:     push hl                 ; BUG: push_without_pop
        ld a, (hl)
        or a
        ret nz
        pop hl
        inc hl
        dec b
        jr nz, 1$
        ret

; The jingle has moved from bank 2 to bank 3.
_play_jingle::
        ld a, #2
        ld (ROM_BANK), a
        call _start_jingle      ; BUG: stale_bank_number
        ld a, #1
        ld (ROM_BANK), a
        ret

; Poses count from 0, and lives from 1.
_choose_pose::
        ld a, (_lives)
        ld (_pose), a
        ret

_next_pose::
        call _choose_pose
        ld a, (_pose)
        add a
        ld e, a
        ld d, #0
        ld hl, #_poses
        add hl, de
        ld a, (hl+)
        ld h, (hl)
        ld l, a
        jp (hl)                 ; BUG: jump_table
_poses::
        .dw _pose_tired, _pose_calm, _pose_proud
_pose_heights::
        .db 112, 116, 120
_pose_tired::
        jp _play_thud
_pose_calm::
        ret
_pose_proud::
        ret

; The high byte is stored first.
_set_hook::
        ld hl, #_hook
        ld a, d
        ld (hl+), a
        ld (hl), e
        ret

_run_hook::
        ld de, #_play_thud
        call _set_hook
        ld hl, #_hook
        ld a, (hl+)
        ld h, (hl)
        ld l, a
        jp (hl)                 ; BUG: swapped_pointer

; Each row leaves a word on the stack, which sinks until it meets the variables.
_pause_menu::
1$:     call _wait_for_next_frame
        call _read_buttons
        ld b, #18
2$:     push bc                 ; BUG: push_leak
        call _draw_menu_row
        dec b
        jr nz, 2$
        jr 1$

; Each row takes more off the stack than it put on, so the stack climbs out of work RAM.
_roll_credits::
1$:     call _wait_for_next_frame
        call _read_buttons
        ld b, #18
2$:     push bc
        inc sp
        call _draw_menu_row
        add sp, #2              ; BUG: pop_leak
        dec b
        jr nz, 2$
        jr 1$

_draw_menu_row::
        ld a, b
        ldh (NR13), a
        ret

; There is no ret before the table.
_set_fade::
        ld a, (_fade_shades + 1)
        ldh (BGP), a            ; BUG: missing_ret
_fade_shades::
        .db 0x00, 0x40, 0x90, 0xE4, 0xF9, 0xFE, 0xFF

; No interrupt is left that could end the halt.
_silence_interrupts::
        xor a
        ldh (IE), a             ; BUG: halt_without_interrupts
        ldh (NR12), a
        halt
        nop
        ld a, #3
        ldh (IE), a
        ret

; Nothing clears high RAM.
_extend_streak::
        ldh a, (_streak)        ; BUG: unset_high_ram
        cp #9
        ret nc
        inc a
        ldh (_streak), a
        ret

        .area _CODE_3
_jingle_notes::
        .rept 32
        .db 0x2C, 0x9D, 0x07, 0x6B
        .endm
_start_jingle::
        ld a, (_jingle_notes)
        ldh (NR13), a
        ret
