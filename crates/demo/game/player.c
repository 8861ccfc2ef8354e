/* Walking and jumping. Vertical speeds are sixteenths of a pixel a frame. */
#include "game.h"
#include "hardware.h"

#define HALF_WIDTH 5
#define HEIGHT 14
#define GRAVITY 3
#define JUMP_SPEED 64
#define CHEER_SPEED 36
#define WATER_Y 134
#define OFF_SCREEN_Y 176

uint16_t player_x;
int16_t player_y;
int8_t player_speed_y;
bool on_ground, facing_left;

static uint8_t y_fraction, stride;
static bool jump_spent;

void place_player(uint16_t x)
{
    player_x = x;
    player_y = GROUND_Y;
    player_speed_y = 0;
    y_fraction = stride = 0;
    on_ground = true;
    facing_left = false;
}

/* A pixel and a half a frame. */
void walk(void)
{
    if (!(buttons & BUTTON_LEFT) == !(buttons & BUTTON_RIGHT)) {
        stride = 0;
        return;
    }
    facing_left = buttons & BUTTON_LEFT;
    uint8_t step = 1 + (stride++ & 1);
    uint16_t x = facing_left ? player_x - step : player_x + step;
    uint16_t edge = facing_left ? x - HALF_WIDTH : x + HALF_WIDTH;
    if (block_at(edge, player_y - 1) == BLOCK_SOLID)
        x = facing_left ? (edge | 15) + 1 + HALF_WIDTH : (edge & ~15) - 1 - HALF_WIDTH;
    player_x = x;
}

void fall(void)
{
    if (player_speed_y < JUMP_SPEED)
        player_speed_y += GRAVITY;
    int8_t move = y_fraction + player_speed_y;
    y_fraction = move & 15;
    if (player_y < OFF_SCREEN_Y)
        player_y += move >> 4;
}

/* Lands on a block whose top the soles have just reached. Nothing in the level has an underside. */
void land(uint8_t old_y)
{
    uint8_t top = ((uint8_t)(player_y - FIELD_TOP) & ~15) + FIELD_TOP;
    on_ground = player_speed_y >= 0 && old_y <= top &&
                (block_at(player_x - HALF_WIDTH, player_y) >= BLOCK_PLANK ||
                 block_at(player_x + HALF_WIDTH, player_y) >= BLOCK_PLANK);
    if (on_ground) {
        player_y = top;
        player_speed_y = 0;
        y_fraction = 0;
    }
}

void update_player(void)
{
    if (scene == SCENE_CLEAR) {
        if (on_ground)
            player_speed_y = -CHEER_SPEED;
    } else {
        walk();
        /* A press just before landing still counts. */
        if (!(buttons & BUTTON_A)) {
            jump_spent = false;
        } else if (on_ground && !jump_spent) {
            jump_spent = true;
            player_speed_y = -JUMP_SPEED;
            play_sound(SOUND_JUMP);
        }
    }
    uint8_t old_y = player_y;
    fall();
    land(old_y);

    if (player_y >= WATER_Y)
        hurt_player("water");
    else if (block_at(player_x, player_y - HEIGHT / 2) == BLOCK_THORNS)
        hurt_player("thorns");
}

void draw_player(void)
{
    uint16_t x = player_x - camera_x;
    if (x > 160 || scene == SCENE_GAME_OVER)
        return;
    uint8_t tile = SPRITE_STAND;
    if (scene == SCENE_HURT)
        tile = SPRITE_HURT;
    else if (!on_ground)
        tile = SPRITE_JUMP;
    else if (stride & 8)
        tile = SPRITE_WALK;
    else if ((uint8_t)game_frame >= 248)
        tile = SPRITE_BLINK;
    uint8_t flip = facing_left ? SPRITE_FLIP_X : 0;
    uint8_t sway = (stride ? stride & 8 : (uint8_t)game_frame & 32) ? 2 : 1;
    put_sprite_pair(x, player_y, tile, PALETTE_RADISH | flip);
    put_sprite_pair(x, (uint8_t)player_y - 16 + sway, SPRITE_TOP, PALETTE_LEAF | SPRITE_OBP1 | flip);
}
