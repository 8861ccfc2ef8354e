/* Falling leaves: the only thing that the seed decides. They never touch the player. */
#include "game.h"
#include "hardware.h"

#define LEAF_COUNT 4
#define WIND_STEPS 64
#define WIND_SUBSTEPS 3

struct Leaf {
    uint8_t x, y;
} leaves[LEAF_COUNT];

int8_t wind[WIND_STEPS];

/* A 16-bit xorshift. */
uint8_t next_random(void)
{
    seed ^= seed << 7;
    seed ^= seed >> 9;
    seed ^= seed << 8;
    return seed;
}

/* One swing of a leaf, found by integrating a spring. It takes longer than a frame. */
void compute_wind_table(void)
{
    int16_t position = 0, speed = 96;
    for (uint8_t step = 0; step < WIND_STEPS; step++) {
        for (uint8_t substep = 0; substep < WIND_SUBSTEPS; substep++) {
            speed -= (position + 512) >> 10;
            position += speed;
        }
        wind[step] = position >> 8;
    }
}

void update_leaves(bool falling)
{
#ifdef SLOW_ORCHARD
    /* The slow build's fault: the table never changes, yet it is computed again and again. */
    if (section == SECTION_ORCHARD && !((uint8_t)game_frame & 3))
        compute_wind_table();
#endif
    uint8_t phase = game_frame;
    for (struct Leaf *leaf = leaves; leaf != leaves + LEAF_COUNT; leaf++, phase += 23) {
        if (!leaf->y) {
            if (falling && next_random() < 16) {
                leaf->x = (uint8_t)camera_x + 64 + (next_random() & 127);
                leaf->y = 1;
            }
            continue;
        }
        int8_t sway = wind[phase & (WIND_STEPS - 1)];
        put_sprite(leaf->x - (uint8_t)camera_x + sway, leaf->y, SPRITE_LEAF,
                   sway < 0 ? PALETTE_AUTUMN | SPRITE_FLIP_X : PALETTE_AUTUMN);
        if (++leaf->y > GROUND_Y + 4)
            leaf->y = 0;
    }
}
