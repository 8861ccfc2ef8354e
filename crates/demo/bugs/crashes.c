/* Crashes in C. */
#include "bugs.h"

static const char player_name[] = "RADISH THE BRAVE";

/* The copy has the size of the name, which has grown. */
void greet_player(void)
{
    char name[8];
    copy_bytes(name, player_name, sizeof player_name); /* BUG: copy_overrun */
    show_text(name);
}

void draw_shop(void);

/* The shop is in bank 2, which nobody maps. */
void open_shop(void)
{
    draw_shop(); /* BUG: unmapped_bank */
    show_text("WELCOME");
}

static struct {
    uint8_t points[4];
    void (*on_finish)(void);
} combo;

static void reward_combo(void)
{
    add_score(combo.points[0]);
}

/* A fifth and a sixth hit land on the callback. */
void record_hits(uint8_t hits)
{
    for (uint8_t hit = 0; hit < hits; hit++)
        combo.points[hit] = 10 * (hit + 1);
}

void finish_combo(void)
{
    combo.on_finish = reward_combo;
    record_hits(6);
    combo.on_finish(); /* BUG: bad_callback */
    show_text("COMBO");
}

enum Weather { WEATHER_SUN, WEATHER_RAIN, WEATHER_WIND, WEATHER_SNOW };

uint8_t weather;

static void start_sun(void)
{
    show_text("SUN ");
}

static void start_rain(void)
{
    show_text("RAIN");
}

static void start_wind(void)
{
    show_text("WIND");
}

/* Snow was added to the enum and not here. */
static void (*const weather_starts[])(void) = {start_sun, start_rain, start_wind};
const char weather_title[] = "THE WEATHER";

void choose_weather(void)
{
    weather = lives < 3 ? WEATHER_RAIN : WEATHER_SNOW;
}

void next_weather(void)
{
    choose_weather();
    weather_starts[weather](); /* BUG: table_index */
    play_sound(SOUND_COIN);
}

static uint8_t revealed[LEVEL_COLUMNS];

/* It never asks whether a column is revealed already, so two neighbours call each other for ever. */
void reveal_column(uint8_t column)
{
    if (column >= LEVEL_COLUMNS)
        return;
    revealed[column] = true;
    reveal_column(column - 1); /* BUG: recursion */
    reveal_column(column + 1); /* BUG: recursion */
    play_thud();
}

void reveal_map(void)
{
    reveal_column(player_x >> 4);
    show_text("MAP");
}
