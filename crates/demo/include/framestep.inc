; Messages from a Game Boy game to Framestep, for RGBDS.
;
;     framestep_message "@death wave=%A%"    ; an event with data: %A%, %HL%, %(HL)% and the like
;     framestep_message "@mark boss"         ; opens a section
;     framestep_message "@pass"              ; ends a test, as does "@fail why"
;     framestep_message "anything else"      ; a log line
;
; A message holds up to 123 bytes, takes four machine cycles, changes no register or flag, and does
; nothing on a console. Define FRAMESTEP_QUIET to leave the messages out of a build.

IF !DEF(FRAMESTEP_INC)
DEF FRAMESTEP_INC EQU 1

; An empty character map keeps the text ASCII, whatever the game's own map does.
PUSHC
NEWCHARMAP framestep_ascii
POPC

MACRO framestep_message
    IF !DEF(FRAMESTEP_QUIET)
        PUSHC
        SETCHARMAP framestep_ascii
        PUSHO
        OPT Wno-unmapped-char
        ld d, d
        jr .after\@
        dw $6464, $0000
        db \1
.after\@:
        POPO
        POPC
    ENDC
ENDM

ENDC
