/* A title, a yard, a house and a cliff. */
#include "engine.h"

#define X 0x0F,
#define _ 0,
#define OPEN_20 X _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ X
#define WALL_20 X X X X X X X X X X X X X X X X X X X X
#define OPEN_24 X _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ X
#define WALL_24 WALL_20 X X X X
#define FENCE X _ _ _ _ _ _ _ _ _ _ _ X _ _ _ _ _ _ _ _ _ _ X
#define HALL X X X X X X X X X _ _ X X X X X X X X X
#define FOUR(row) row row row row
#define ACTOR(flags, x, y, facing) flags, x * TILE, y * TILE, facing, {0, BOUND(15), 0, BOUND(7)}, {0}

extern const uint8_t scene_title_init[], scene_yard_init[], actor_gardener_interact[];
extern const uint8_t trigger_puddle_interact[], trigger_door_interact[], trigger_creak_interact[];
extern const uint8_t trigger_stairs_interact[], trigger_radishes_interact[];

const uint8_t scene_title_collisions[] = {WALL_20 FOUR(FOUR(OPEN_20)) WALL_20};
const Scene scene_title = {LOGO, 20, 0, 0, 0, 0, scene_title_collisions, scene_title_init, 0, 0};

/* The gap in the fence has moved between the two builds. */
const uint8_t scene_yard_collisions[] = {
#ifdef V4
    WALL_24 FENCE OPEN_24 FOUR(FENCE) FOUR(FENCE) FOUR(FENCE) FENCE FENCE WALL_24
#else
    WALL_24 FOUR(FENCE) FOUR(FENCE) FOUR(FENCE) FENCE FENCE OPEN_24 FENCE WALL_24
#endif
};
const Actor yard_actors[] = {
    {ACTOR(SOLID, 8, 5, FACING_LEFT), {1, actor_gardener_interact}},
    {ACTOR(SOLID | DISABLED, 3, 3, FACING_DOWN)},
    {ACTOR(PINNED, 17, 0, FACING_DOWN)},
};
const Trigger yard_triggers[] = {
    {AREA(5, 8, 1, 3), {1, trigger_puddle_interact}},
    {AREA(20, 8, 2, 1), {1, trigger_door_interact}},
};
const Scene scene_yard = {
    TOPDOWN, 24, 2, 9, 3, 2, scene_yard_collisions, scene_yard_init, yard_actors, yard_triggers,
};

/* No way leads round the creaking floor. */
const uint8_t scene_house_collisions[] = {
    WALL_20 FOUR(OPEN_20) FOUR(HALL) FOUR(OPEN_20) FOUR(OPEN_20) WALL_20
};
const Trigger house_triggers[] = {
    {AREA(9, 7, 2, 1), {1, trigger_creak_interact}},
    {AREA(2, 1, 2, 1), {1, trigger_stairs_interact}},
};
const Scene scene_house = {TOPDOWN, 20, 4, 15, 0, 2, scene_house_collisions, 0, 0, house_triggers};

const uint8_t scene_cliff_collisions[] = {
    WALL_20 FOUR(OPEN_20) FOUR(OPEN_20) OPEN_20 OPEN_20
    X _ _ _ _ _ _ _ _ _ _ _ _ _ X X X X X X
    X _ _ _ _ _ _ _ _ _ _ _ _ _ X X X X X X
    X _ _ _ _ _ _ _ _ _ X X X X X X X X X X
    X _ _ _ _ _ _ _ _ _ X X X X X X X X X X
    X _ _ _ _ _ X X X X X X X X X X X X X X
    X _ _ _ _ _ X X X X X X X X X X X X X X
    WALL_20
};
const Trigger cliff_triggers[] = {{AREA(17, 10, 2, 1), {1, trigger_radishes_interact}}};
const Scene scene_cliff = {PLATFORM, 20, 1, 16, 0, 1, scene_cliff_collisions, 0, 0, cliff_triggers};
