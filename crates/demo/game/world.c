/* Blocks, coins and the beetle. */
#include "framestep.h"
#include "game.h"
#include "hardware.h"

#define COIN_POINTS 10
#define STOMP_POINTS 50
#define BEETLE_RANGE 48

struct Beetle {
    uint16_t x;
    int8_t direction;
    bool alive;
} beetle;

/* For each column of blocks, the middle of its coin, or 0. */
uint8_t coin_y[LEVEL_COLUMNS];

static uint8_t sparkle_timer, sparkle_y;
static uint16_t sparkle_x;

static const uint8_t coin_tiles[4] = {SPRITE_COIN, SPRITE_COIN, SPRITE_COIN_TURNED, SPRITE_COIN_EDGE};

uint8_t block_at(uint16_t x, int16_t y)
{
    if (x >= LEVEL_COLUMNS * 16)
        return BLOCK_SOLID;
    uint8_t depth = y - FIELD_TOP;
    return depth < 80 ? level_blocks[(x >> 1 & ~7) | (uint8_t)(depth >> 4)] : BLOCK_AIR;
}

void reset_coins(void)
{
    for (uint8_t column = 0; column < LEVEL_COLUMNS; column++)
        coin_y[column] = level_coins[column];
}

void sparkle(uint16_t x, uint8_t y)
{
    sparkle_x = x;
    sparkle_y = y;
    sparkle_timer = 12;
    play_sound(SOUND_COIN);
}

void update_coins(void)
{
    uint8_t column = player_x >> 4;
    if (column >= LEVEL_COLUMNS)
        return;
    uint8_t y = coin_y[column];
    if (y && (uint8_t)((uint8_t)player_y + 6 - y) < 30) {
        coin_y[column] = 0;
        coins++;
        add_score(COIN_POINTS);
        framestep_printf("@coin score=%u coins=%u", score, coins);
        sparkle(player_x & ~15 | 8, y);
    }
}

void draw_coins(void)
{
    if (sparkle_timer) {
        sparkle_timer--;
        put_sprite(sparkle_x - camera_x + 4, sparkle_y + sparkle_timer - 8, SPRITE_SPARKLE, PALETTE_GOLD | SPRITE_OBP1);
    }
    const uint8_t *y = &coin_y[camera_x >> 4];
    uint8_t turn = (uint8_t)game_frame >> 3;
    for (uint8_t x = 12 - ((uint8_t)camera_x & 15) + 16; x < 168 + 16 && y != coin_y + LEVEL_COLUMNS; x += 16, y++) {
        if (*y)
            put_sprite(x - 16, *y + 8, coin_tiles[turn & 3], PALETTE_GOLD | SPRITE_OBP1);
    }
}

void reset_beetle(void)
{
    beetle.x = BEETLE_X;
    beetle.direction = -1;
    beetle.alive = true;
}

/* It moves only while the player is near, so a route meets it at the same spot however late it comes. */
void update_beetle(void)
{
    if (!beetle.alive || player_x < BEETLE_X - 140)
        return;
    if ((uint8_t)game_frame & 1) {
        beetle.x += beetle.direction;
        if (beetle.x == BEETLE_X || beetle.x == BEETLE_X - BEETLE_RANGE)
            beetle.direction = -beetle.direction;
    }
    if ((uint16_t)(player_x - beetle.x + 10) > 20 || player_y < GROUND_Y - 10)
        return;
    if (player_speed_y > 0) {
        beetle.alive = false;
        player_speed_y = -40;
        add_score(STOMP_POINTS);
        framestep_printf("@stomp score=%u", score);
        sparkle(beetle.x, GROUND_Y - 8);
        play_thud();
    } else {
        hurt_player("beetle");
    }
}

void draw_beetle(void)
{
    uint16_t x = beetle.x - camera_x;
    if (beetle.alive && (uint16_t)(x + 8) < 176)
        put_sprite_pair(x, GROUND_Y, beetle.x & 4 ? SPRITE_BEETLE_STEP : SPRITE_BEETLE,
                        beetle.direction > 0 ? PALETTE_BEETLE | SPRITE_FLIP_X : PALETTE_BEETLE);
}
