; What SDCC's code needs for a call through a pointer, and for a call into another bank.

        .module calls

ROM_BANK = 0x2000

        .area _CODE
___sdcc_call_hl::
        jp (hl)

; Calls HL in bank E. The rest of the game lives with bank 1 mapped.
___sdcc_bcall_ehl::
        ld a, #1
        push af
        ld a, e
        ld (ROM_BANK), a
        call ___sdcc_call_hl
        pop af
        ld (ROM_BANK), a
        ret
