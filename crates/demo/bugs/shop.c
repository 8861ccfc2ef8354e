/* The shop, in a bank of its own. */
#pragma bank 2
#include "bugs.h"

#define MAX_LIVES 5

void draw_shop(void)
{
    show_text("LIVES FOR SALE");
}

static void add_life(void)
{
    lives++;
    assert(lives <= MAX_LIVES); /* BUG: failed_assert */
    play_sound(SOUND_COIN);
}

void buy_lives(void) __banked
{
    for (uint8_t bought = 0; bought < 3; bought++)
        add_life();
}
