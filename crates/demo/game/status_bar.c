/* The line of text at the bottom of the screen. */
#include "game.h"

uint8_t status_bar[20];

static uint16_t shown_score;
static uint8_t shown_coins, shown_lives, shown_layout, shown_scene, scene_frames;

static const uint16_t powers_of_ten[4] = {1, 10, 100, 1000};

enum Layout { LAYOUT_PLAY = 1, LAYOUT_PROMPT, LAYOUT_BEST };

void write_text(const char *text)
{
    for (uint8_t *tile = status_bar; *text; text++)
        *tile++ = font_tiles[*text - ' '];
}

/* A number too large for its digits shows as nines. */
void write_number(uint8_t at, uint8_t digits, uint16_t number)
{
    while (digits--) {
        uint16_t power = powers_of_ten[digits];
        uint8_t digit = '0' - ' ';
        for (; number >= power && digit < '9' - ' '; digit++)
            number -= power;
        status_bar[at++] = font_tiles[digit];
    }
}

/* Says whether the line changed. In the font, * is a heart and $ a coin. */
bool update_status_bar(void)
{
    uint8_t layout = LAYOUT_PLAY;
    scene_frames = scene == shown_scene ? scene_frames + 1 : 0;
    shown_scene = scene;
    bool other_half = scene_frames & 128;
    if (scene == SCENE_TITLE)
        layout = best_score && other_half ? LAYOUT_BEST : LAYOUT_PROMPT;
    else if ((scene == SCENE_CLEAR || scene == SCENE_GAME_OVER) && other_half)
        layout = LAYOUT_PROMPT;
    if (layout == shown_layout && score == shown_score && coins == shown_coins && lives == shown_lives)
        return false;

    if (layout == LAYOUT_PROMPT) {
        write_text("    PRESS START!    ");
    } else if (layout == LAYOUT_BEST) {
        write_text("     BEST           ");
        write_number(11, 4, best_score);
    } else {
        if (layout != shown_layout)
            write_text(" *  $    SCORE      ");
        write_number(2, 1, lives);
        write_number(5, 2, coins);
        write_number(15, 4, score);
    }
    shown_layout = layout;
    shown_score = score;
    shown_coins = coins;
    shown_lives = lives;
    return true;
}
