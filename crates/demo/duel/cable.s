; The link port's interrupt: keeps the byte that came, and offers the next.

        .module cable
        .globl _received, _outgoing, _is_host

SB = 0x01
SC = 0x02

        .area _SERIAL_VECTOR (ABS)
        .org 0x58
        jp _serial_interrupt

        .area _CODE
_serial_interrupt::
        push af
        ldh a, (SB)
        ld (_received), a
        ld a, (_outgoing)
        ldh (SB), a
        ld a, (_is_host)        ; A guest listens again at once, since the host waits for nobody.
        or a
        jr nz, 1$
        ld a, #0x80
        ldh (SC), a
1$:     pop af
        reti
