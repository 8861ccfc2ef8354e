/* The player's moves: on a grid of tiles from above, or with gravity from the side. */
#include "engine.h"

#define player actors[0]
#define NO_TRIGGER 0xFF
#define JUMP_FRAMES 14

static uint8_t last_trigger, jump_frames;

/* In pixels, for the player's 16 by 8. */
static uint8_t hits_wall(int16_t x, int16_t y) {
    for (uint8_t corner = 0; corner != 6; corner++) {
        static const uint8_t across[] = {0, 8, 15};
        const uint8_t *row = collision_ptr;
        for (uint8_t rows = (y + (corner & 1 ? 7 : 0)) >> 3; rows; rows--) row += image_tile_width;
        if (row[(x + across[corner >> 1]) >> 3]) return 1;
    }
    return 0;
}

static const Actor *actor_at(int16_t x, int16_t y) {
    for (const Actor *actor = actors + 1; actor != actors + actors_len; actor++) {
        int16_t across = (actor->x >> FRACTION) - x, down = (actor->y >> FRACTION) - y;
        uint8_t is_solid = (actor->flags & (SOLID | DISABLED)) == SOLID;
        if (is_solid && across > -16 && across < 16 && down > -8 && down < 8) return actor;
    }
    return 0;
}

static uint8_t enter_trigger(void) {
    uint8_t x = player.x >> (FRACTION + 3), y = player.y >> (FRACTION + 3), before = last_trigger;
    last_trigger = NO_TRIGGER;
    for (uint8_t i = 0; i != triggers_len; i++) {
        const uint8_t *area = triggers[i].area;
#ifdef V4
        uint8_t left = area[0], right = area[1], top = area[2], bottom = area[3];
#else
        uint8_t left = area[0], right = left + area[2] - 1, top = area[1], bottom = top + area[3] - 1;
#endif
        if (x + 1 >= left && x <= right && y >= top && y <= bottom) last_trigger = i;
    }
    if (last_trigger == NO_TRIGGER || last_trigger == before) return 0;
    run_script(triggers[last_trigger].script.at);
    return 1;
}

void logo_update(void) {}

void topdown_update(void) {
    static const int8_t across[] = {0, 8, 0, -8}, down[] = {8, 0, -8, 0};
    if (!((player.x | player.y) & (TILE - 1))) {
        int16_t x, y;
        const Actor *ahead;
        if (enter_trigger()) return;
        if (joy & DOWN) player.facing = FACING_DOWN;
        if (joy & UP) player.facing = FACING_UP;
        if (joy & RIGHT) player.facing = FACING_RIGHT;
        if (joy & LEFT) player.facing = FACING_LEFT;
        x = (player.x >> FRACTION) + across[player.facing];
        y = (player.y >> FRACTION) + down[player.facing];
        ahead = actor_at(x, y);
        if (ahead && pressed & A && ahead->script.bank) run_script(ahead->script.at);
        if (!(joy & 15) || ahead || hits_wall(x, y)) return;
    }
    player.x += across[player.facing] * (PIXEL / 8);
    player.y += down[player.facing] * (PIXEL / 8);
}

void platform_update(void) {
    int16_t x = player.x >> FRACTION, y = player.y >> FRACTION;
    int8_t across = joy & RIGHT ? 1 : joy & LEFT ? -1 : 0, down;
    if (pressed & A && hits_wall(x, y + 1)) jump_frames = JUMP_FRAMES;
    jump_frames = joy & A && jump_frames ? jump_frames - 1 : 0;
    down = jump_frames ? -2 : 2;
    if (!hits_wall(x + across, y)) x += across;
    if (!hits_wall(x, y + down)) y += down;
    player.x = x << FRACTION;
    player.y = y << FRACTION;
    enter_trigger();
}
