/* The frame loop, and loading scenes. */
#include "engine.h"

#define SCENE_ROWS 18
#define DARK 5

extern const Scene scene_title;

Actor actors[21];
Actor *actors_active_head;
Trigger triggers[31];
Far current_scene;
const uint8_t *collision_ptr;
uint8_t actors_len, triggers_len, collision_bank, image_tile_width, image_tile_height, scene_type;
uint8_t game_time, joy, pressed, fade_running, fade_timer;
int16_t scroll_x, scroll_y;

const Far state_update_fns[] = {{1, logo_update}, {1, topdown_update}, {1, platform_update}};

/* Framestep tells the engine's version by this routine. */
#ifdef V4
void vm_actor_move_to_init(void) {}
#else
void vm_actor_move_cancel(void) {}
#endif

void write_vram(uint8_t *at, uint8_t value) {
    while (STAT & 2) {}
    *at = value;
}

static void copy(void *to, const void *from, uint16_t bytes) {
    for (uint16_t i = 0; i != bytes; i++) ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

static void draw_actors(void) {
    uint8_t *object = OAM;
    for (uint8_t i = 0; i != 3; i++) {
        const Actor *actor = &actors[i];
        uint8_t is_shown = i < actors_len && scene_type != LOGO && !(actor->flags & DISABLED);
        uint8_t y = is_shown ? (actor->y >> FRACTION) + 16 : 0;
        uint8_t x = (actor->x >> FRACTION) + 8 - (actor->flags & PINNED ? 0 : scroll_x);
        object[0] = object[4] = y;
        object[1] = x;
        object[5] = x + 8;
        object[2] = object[6] = 1;
        object += 8;
    }
}

void end_frame(void) {
    uint8_t before = joy, buttons;
    update_overlay();
    scroll_x = (actors[0].x >> FRACTION) - 72;
    if (scroll_x > 8 * (image_tile_width - 20)) scroll_x = 8 * (image_tile_width - 20);
    if (scroll_x < 0) scroll_x = 0;
    game_time++;
    __asm__("halt");
    SCX = scroll_x;
    draw_actors();
    JOYP = 0x10;
    buttons = ~JOYP << 4;
    JOYP = 0x20;
    joy = buttons | ~JOYP & 15;
    pressed = joy & ~before;
}

static void fade(int8_t step) {
    for (fade_running = 1; fade_timer != (step > 0 ? DARK : 0); fade_timer += step) {
        BGP = OBP0 = 0;
        end_frame();
    }
    fade_running = 0;
    BGP = OBP0 = fade_timer ? 0 : 0xE4;
}

void load_scene(const Scene *scene) {
    static const Actor player = {.flags = SOLID, .bounds = {0, BOUND(15), 0, BOUND(7)}};
    const uint8_t *collision = collision_ptr = scene->collisions;
    fade(1);
    current_scene.bank = collision_bank = 1;
    current_scene.at = scene;
    scene_type = scene->type;
    image_tile_width = scene->width;
    image_tile_height = SCENE_ROWS;
    copy(actors, &player, sizeof player);
    actors[0].x = scene->start_x * TILE;
    actors[0].y = scene->start_y * TILE;
    actors_len = scene->actor_count + 1;
    copy(actors + 1, scene->actors, scene->actor_count * sizeof(Actor));
    triggers_len = scene->trigger_count;
    copy(triggers, scene->triggers, triggers_len * sizeof(Trigger));
    for (uint8_t *row = BACKGROUND_MAP; row != BACKGROUND_MAP + 32 * SCENE_ROWS; row += 32) {
        for (uint8_t x = 0; x != image_tile_width; x++) write_vram(row + x, *collision++ != 0);
    }
    run_script(scene->init);
    fade(-1);
}

void main(void) {
    for (uint8_t i = 0; i != 16; i++) write_vram(SPRITE_TILES + 16 + i, i & 2 ? 0xAA : 0x55);
    LCDC = 0xF3;
    load_scene(&scene_title);
    for (;;) {
        update_scripts();
        if (!vm_lock_state && scene_type == TOPDOWN) topdown_update();
        if (!vm_lock_state && scene_type == PLATFORM) platform_update();
        end_frame();
    }
}
