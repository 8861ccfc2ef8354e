/* The pause screen, and its cheat code. */
#include "secrets.h"

static const uint8_t cheat_code[] = {
    BUTTON_UP,   BUTTON_UP,    BUTTON_DOWN, BUTTON_DOWN, BUTTON_LEFT,   BUTTON_RIGHT,
    BUTTON_LEFT, BUTTON_RIGHT, BUTTON_B,    BUTTON_A,    BUTTON_SELECT, BUTTON_A,
};

uint8_t cheat_presses;

void draw_sound_test(void);

/* The sound test has moved to bank 2, which nobody maps. */
void open_sound_test(void)
{
    draw_sound_test(); /* BUG: cheat_code */
    play_sound(SOUND_GOAL);
}

void pause(const char *text)
{
    mode = MODE_PAUSED;
    cheat_presses = 0;
    say(text);
}

void update_pause(void)
{
    if (!new_buttons)
        return;
    cheat_presses = new_buttons == cheat_code[cheat_presses] ? cheat_presses + 1 : 0;
    if (cheat_presses == sizeof cheat_code) {
        cheat_presses = 0;
        open_sound_test();
    } else if (new_buttons & BUTTON_START) {
        resume();
    }
}
