/* What follows a death, and a win. */
#include "secrets.h"

#define WATER_Y 134
#define COINS_IN_A_HEAP 4
#define MAX_HEAPS 4

static void splash_in_pond(void)
{
    play_sound(SOUND_JUMP);
}

static void splash_in_ditch(void)
{
    play_sound(SOUND_COIN);
}

/* The brambles were given a stream later, and no entry here. */
static void (*const splashes[])(void) = {splash_in_pond, splash_in_ditch};
const char splash_text[] = "THE WATER IS COLD";

void splash(void)
{
    splashes[section](); /* BUG: brambles_stream */
    play_thud();
}

uint8_t heap_x[MAX_HEAPS];

/* The level has more coins than it had when the heaps were counted. */
void scatter_coins(void)
{
    uint8_t heaps = coins / COINS_IN_A_HEAP;
    assert(heaps <= MAX_HEAPS); /* BUG: rich_death */
    while (heaps--)
        heap_x[heaps] = (uint8_t)player_x + heaps * 8;
}

void after_death(void)
{
    if (player_y >= WATER_Y)
        splash();
    scatter_coins();
}

static const char greeting[] = " THE HERO RETURNS! ";

/* The copy has the size of the greeting, which has grown. */
void greet_champion(void)
{
    char line[12];
    copy_bytes(line, greeting, sizeof greeting); /* BUG: second_game */
    pause(line);
}
