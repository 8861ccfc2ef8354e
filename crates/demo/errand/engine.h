/* A small engine whose variables have the names and layouts of GB Studio's: 3.1's, or with V4 4.2's. */
#ifndef ENGINE_H
#define ENGINE_H

#include "hardware.h"

#define SCX IO(0xFF43)
#define BGP IO(0xFF47)
#define OAM ((uint8_t *)0xFE00)

#define RIGHT 0x01
#define LEFT 0x02
#define UP 0x04
#define DOWN 0x08
#define A 0x10

#ifdef V4
#define FRACTION 5
typedef int16_t Bound;
#define BOUND(pixels) ((pixels) << FRACTION)
#define AREA(x, y, width, height) {x, x + width - 1, y, y + height - 1}
enum { PINNED = 0x01, SOLID = 0x08, DISABLED = 0x40 };
#else
#define FRACTION 4
typedef int8_t Bound;
#define BOUND(pixels) (pixels)
#define AREA(x, y, width, height) {x, y, width, height}
enum { PINNED = 0x02, SOLID = 0x20, DISABLED = 0x08 };
#endif
#define PIXEL (1 << FRACTION)
#define TILE (8 * PIXEL)

enum { FACING_DOWN, FACING_RIGHT, FACING_UP, FACING_LEFT };
enum { LOGO, TOPDOWN, PLATFORM };

/* All of the code and data is in bank 1. */
typedef struct {
    uint8_t bank;
    const void *at;
} Far;

typedef struct {
    uint8_t flags;
    uint16_t x, y;
    uint8_t facing;
    Bound bounds[4];
    uint8_t animation[27];
    Far script, update;
    uint8_t links[9];
} Actor;

typedef struct {
    uint8_t area[4];
    Far script;
    uint8_t flags;
} Trigger;

typedef struct {
    uint8_t type, width, start_x, start_y, actor_count, trigger_count;
    const uint8_t *collisions, *init;
    const Actor *actors;
    const Trigger *triggers;
} Scene;

extern Actor actors[21];
extern Trigger triggers[31];
extern uint8_t actors_len, triggers_len, image_tile_width, joy, pressed, vm_lock_state;
extern const uint8_t *collision_ptr;

void end_frame(void);
void load_scene(const Scene *scene);
void run_script(const uint8_t *script);
void update_scripts(void);
void update_overlay(void);
void write_vram(uint8_t *at, uint8_t value);
void logo_update(void);
void topdown_update(void);
void platform_update(void);

#endif
