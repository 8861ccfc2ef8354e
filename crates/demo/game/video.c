/* The screen. After start-up the LCD stays on, and video memory is written only in VBlank.
 *
 * One background map holds, from the top, the clouds, the mountains, a ring of the level's columns,
 * and the banners that take the clouds' place. The line interrupt scrolls each band by itself. */
#include "game.h"
#include "hardware.h"

#define RGB(r, g, b) ((r) | (g) << 5 | (b) << 10)
#define FIELD_MAP (BACKGROUND_MAP + FIELD_TOP / 8 * 32)
#define CAMERA_LEAD 64
/* One new column is drawn each frame. */
#define CAMERA_SPEED 8
#define SKY_SHADES 0x90
#define FIELD_SHADES 0xE4

enum { SKY_BANDS = 4, MOUNTAIN_BAND = SKY_BANDS, FIELD_BAND, BAND_COUNT };

/* In the order in which start_band writes the registers. */
struct Band {
    uint8_t scroll_x, scroll_y, shades;
    uint16_t sky;
    uint8_t last_line;
};

static const struct Band first_bands[BAND_COUNT] = {
    {0, 0, SKY_SHADES, RGB(10, 20, 31), 7},  {0, 0, SKY_SHADES, RGB(12, 22, 31), 15},
    {0, 0, SKY_SHADES, RGB(14, 24, 31), 23}, {0, 0, SKY_SHADES, RGB(17, 25, 31), 31},
    {0, 0, SKY_SHADES, 0, FIELD_TOP - 1},    {0, 0, FIELD_SHADES, 0, 255},
};

/* start.s */
extern uint8_t sprites[160];
void upload_sprites(void);
void start_band(void);
void wait_for_next_frame(void);
void copy_column(const uint8_t *from, uint8_t *to);
void copy_row(const uint8_t *from, uint8_t *to);

bool is_colour;
volatile bool frame_ready;
const struct Band *next_band;
uint16_t camera_x;

static struct Band bands[BAND_COUNT];
static uint8_t sprite_end, shown_sprite_end, sky_x, sky_y, mountain_x;
static const uint8_t *column_tiles;
static uint8_t *column_place;
static bool status_changed;

void copy_bytes(uint8_t *to, const uint8_t *from, uint16_t count)
{
    while (count--)
        *to++ = *from++;
}

void queue_column(uint8_t column)
{
    uint16_t offset = column * 4;
    column_tiles = column < LEVEL_COLUMNS * 2 ? level_tiles + offset * 4 + offset : 0;
    column_place = FIELD_MAP + (column & 31);
}

/* A column is ten tiles, then their ten palettes. */
void upload_column(void)
{
    copy_column(column_tiles, column_place);
    if (is_colour) {
        VBK = 1;
        copy_column(column_tiles + 10, column_place);
        VBK = 0;
    }
    column_tiles = 0;
}

void load_colours(void)
{
    BCPS = OCPS = 0x80;
    for (uint8_t at = 0; at < 64; at++) {
        BCPD = background_colours[at];
        OCPD = sprite_colours[at];
    }
    VBK = 1;
    copy_bytes(BACKGROUND_MAP, backdrop_palettes, sizeof backdrop_palettes);
    for (uint8_t at = 0; at < 20; at++)
        WINDOW_MAP[at] = PALETTE_STATUS;
    VBK = 0;
}

void start_video(void)
{
    copy_bytes(SPRITE_TILES, sprite_tiles, sizeof sprite_tiles);
    copy_bytes(LOW_TILES, background_tiles, 2048);
    copy_bytes(HIGH_TILES, background_tiles + 2048, sizeof background_tiles - 2048);
    copy_bytes(BACKGROUND_MAP, backdrop_tiles, sizeof backdrop_tiles);
    copy_bytes((uint8_t *)bands, (const uint8_t *)first_bands, sizeof bands);
    if (is_colour)
        load_colours();
    for (uint8_t column = 0; column <= 20; column++) {
        queue_column(column);
        upload_column();
    }
    update_status_bar();
    copy_row(status_bar, WINDOW_MAP);
    upload_sprites();
    next_band = bands;
    start_band();

    OBP0 = 0xE0;
    OBP1 = 0xD0;
    WX = 7;
    WY = 136;
    LCDC = 0xE7;
    STAT = 0x40;
    IF = 0;
    IE = 0x03;
    __asm__("ei");
}

/* Follows the player, and says whether it had to move. */
bool move_camera(void)
{
    uint16_t target = player_x > CAMERA_LEAD ? player_x - CAMERA_LEAD : 0;
    if (target > LEVEL_COLUMNS * 16 - 160)
        target = LEVEL_COLUMNS * 16 - 160;
    if (target == camera_x)
        return false;
    uint8_t old_column = camera_x >> 3;
    if (target > camera_x)
        camera_x = target - camera_x > CAMERA_SPEED ? camera_x + CAMERA_SPEED : target;
    else
        camera_x = camera_x - target > CAMERA_SPEED ? camera_x - CAMERA_SPEED : target;
    uint8_t column = camera_x >> 3;
    if (column != old_column)
        queue_column(column > old_column ? column + 20 : column);
    return true;
}

/* In the hardware's coordinates: x is the right edge and y the bottom of an 8x16 sprite. */
void put_sprite(uint8_t x, uint8_t y, uint8_t tile, uint8_t attributes)
{
    uint8_t *sprite = sprites + sprite_end;
    *sprite++ = y;
    *sprite++ = x;
    *sprite++ = tile;
    *sprite = attributes;
    sprite_end += 4;
}

/* Two sprites side by side, with x between them. */
void put_sprite_pair(uint8_t x, uint8_t y, uint8_t tile, uint8_t attributes)
{
    uint8_t swap = attributes & SPRITE_FLIP_X ? 2 : 0;
    put_sprite(x, y, tile + swap, attributes);
    put_sprite(x + 8, y, tile + 2 - swap, attributes);
}

void finish_frame(void)
{
    for (uint8_t at = sprite_end; at < shown_sprite_end; at += 4)
        sprites[at] = 0;
    shown_sprite_end = sprite_end;
    sprite_end = 0;

    mountain_x = camera_x >> 2;
    sky_x = 0;
    if (scene == SCENE_TITLE) {
        sky_x = 252u;
        sky_y = BANNER_TITLE;
    } else if (scene == SCENE_CLEAR) {
        sky_y = BANNER_CLEAR;
    } else if (scene == SCENE_GAME_OVER) {
        sky_y = BANNER_GAME_OVER;
    } else {
        sky_x = (camera_x >> 3) + (game_frame >> 4);
        sky_y = 0;
    }
    status_changed = update_status_bar();
    wait_for_next_frame();
}

/* A frame that is late leaves the last picture whole. */
void on_vblank(void)
{
    if (frame_ready) {
        frame_ready = false;
        upload_sprites();
        if (column_tiles)
            upload_column();
        if (status_changed)
            copy_row(status_bar, WINDOW_MAP);
        bands[0].scroll_x = bands[1].scroll_x = bands[2].scroll_x = bands[3].scroll_x = sky_x;
        bands[0].scroll_y = bands[1].scroll_y = bands[2].scroll_y = bands[3].scroll_y = sky_y;
        bands[MOUNTAIN_BAND].scroll_x = mountain_x;
        bands[FIELD_BAND].scroll_x = camera_x;
    }
    next_band = bands;
    start_band();
}
