; What the actors and triggers do.

        .module scripts
        .globl _scene_yard, _scene_house, _scene_cliff
        .area _CODE

STOP = 0
CHOICE = 0
HAS_KEY = 1

        .macro script name
        ___bank_'name == 1
_'name::
        .endm

        ; A text follows each `show`.
        .macro show
        .db 0x45, 104, 0x40
        .endm

        .macro wait_for_a
        .db 0x44, 7, 1
        .endm

        .macro close
        .db 0x45, 144, 0x44, 3, 1
        .endm

        .macro menu count
        .db 0x44, 3, 1, 0x48, count, 0, 0, CHOICE
        .endm

        .macro jump_if variable, value, label
        .db 0x1A, variable, value
        .dw label
        .endm

        .macro change_scene scene
        .db 0x27, 3, 2, 1
        .dw scene
        .endm

        script scene_title_init
        .db 0x52, 0x80
title_menu:
        show
        .asciz "\001\001\003\003\002Options\n\003\003\003Credits\n\003\014\002New game\n\003\014\003Old game"
        menu 4
        .db 1, 1, 0, 3, 0, 2
        .db 1, 2, 0, 4, 1, 0
        .db 10, 1, 1, 0, 0, 4
        .db 10, 2, 2, 0, 3, 0
        jump_if CHOICE, 3, new_game
        show
        .asciz "Not today."
        wait_for_a
        .db 0x0A, >title_menu, <title_menu, 1
new_game:
        close
        change_scene _scene_yard

        script scene_yard_init
        show
        .asciz "The radishes\nare gone!"
        wait_for_a
        show
        .asciz "Ask at the caf\351.\006\020 Quickly."
        wait_for_a
        close
        .db STOP

        script actor_gardener_interact
        show
        .asciz "\002\002@A\nBC\004\001\377\002\001Take my key?\n\003\003\003Yes\n\003\003\004No"
        ; The question is an item too, which the cursor never reaches.
        menu 3
        .db 1, 2, 0, 0, 0, 2
        .db 1, 3, 0, 0, 1, 0
        .db 1, 1, 0, 0, 2, 3
        jump_if CHOICE, 2, goodbye
        .db 0x14, HAS_KEY, 1
        show
        .asciz "Bring it back."
        wait_for_a
goodbye:
        close
        .db STOP

        script trigger_puddle_interact
        show
        .asciz "Splash!"
        wait_for_a
        close
        .db STOP

        script trigger_door_interact
        jump_if HAS_KEY, 0, locked
        change_scene _scene_house
locked:
        show
        .asciz "It is locked."
        wait_for_a
        close
        .db STOP

        script trigger_creak_interact
        show
        .asciz "The floor creaks."
        wait_for_a
        close
        .db STOP

        script trigger_stairs_interact
        .db 0x0A, >_script_climb, <_script_climb, 1, STOP, STOP

        script script_climb
        change_scene _scene_cliff

        script trigger_radishes_interact
        show
        .asciz "You found them!"
        wait_for_a
        close
        .db STOP

        .irp scene, title, yard, house, cliff
        ___bank_scene_'scene == 1
        .endm
