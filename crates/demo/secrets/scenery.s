; The sign and the mushroom, in assembly.

        .module scenery
        .globl _facing_left

OBP0 = 0x48

        .area _CODE
; Gives the text in BC. The early return, for the back of the sign, skips the pop.
_sign_text::
        ld hl, #_sign_front
        push hl                 ; BUG: back_of_sign
        ld bc, #_sign_back
        ld a, (_facing_left)
        or a
        ret nz
        pop bc
        ret

; There is no ret before the table.
_pick_mushroom::
        ld a, (_dizzy_shades + 1)
        ldh (OBP0), a           ; BUG: mushroom
_dizzy_shades::
        .db 0x00, 0x40, 0x90, 0xE4, 0xF9, 0xFE, 0xFF

_sign_front::
        .asciz "CAUTION"
_sign_back::
        .asciz "BOO"
        .db 0xFF                ; The end of the texts.
