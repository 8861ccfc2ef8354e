/* The scenes and the main loop. */
#include "framestep.h"
#include "game.h"
#include "hardware.h"

#define GOAL_POINTS 100
#define HURT_FRAMES 50

uint8_t scene, section, coins, lives, buttons;
uint16_t score, best_score, seed, game_frame;

static uint8_t pressed, hurt_timer;

static const char *const section_names[SECTION_COUNT] = {"meadow", "orchard", "brambles"};

void read_buttons(void)
{
    /* The lines need a few reads to settle. */
    JOYP = 0x20;
    uint8_t directions = JOYP;
    directions = JOYP;
    JOYP = 0x10;
    uint8_t actions = JOYP;
    actions = JOYP;
    actions = JOYP;
    actions = JOYP;
    JOYP = 0x30;

    uint8_t held = ~(directions << 4 | actions & 0x0F);
    pressed = held & ~buttons;
    buttons = held;
}

void add_score(uint8_t points)
{
    score += points;
    if (score > best_score) {
        best_score = score;
        save_best_score();
    }
}

void hurt_player(const char *cause)
{
    if (scene != SCENE_PLAY)
        return;
    if (lives)
        lives--;
    framestep_printf("@death cause=%s x=%u lives=%u", cause, player_x, lives);
    scene = SCENE_HURT;
    hurt_timer = HURT_FRAMES;
    player_speed_y = -48;
    play_sound(SOUND_HURT);
    play_thud();
}

void enter_section(uint8_t next)
{
    scene = SCENE_PLAY;
    section = next;
    FRAMESTEP_MARK(section_names[next]);
}

void reset_game(void)
{
    score = 0;
    coins = 0;
    lives = 3;
    section = SECTION_MEADOW;
    reset_coins();
    reset_beetle();
    place_player(section_starts[SECTION_MEADOW]);
}

void play_frame(void)
{
    update_player();
    update_coins();
    update_beetle();
    move_camera();
    if (scene != SCENE_PLAY)
        return;
    if (player_x >= GOAL_X) {
        scene = SCENE_CLEAR;
        add_score(GOAL_POINTS);
        framestep_printf("@goal score=%u coins=%u lives=%u", score, coins, lives);
        FRAMESTEP_PASS();
        play_sound(SOUND_GOAL);
    } else if (section + 1 < SECTION_COUNT && player_x >= section_starts[section + 1]) {
        enter_section(section + 1);
    }
}

/* The player tumbles off the screen, then the camera goes back to the section's start. */
void hurt_frame(void)
{
    if (hurt_timer) {
        fall();
        hurt_timer--;
    } else if (!lives) {
        scene = SCENE_GAME_OVER;
        framestep_printf("@game_over score=%u", score);
    } else {
        place_player(section_starts[section]);
        if (!move_camera()) {
            reset_beetle();
            enter_section(section);
        }
    }
}

void update_scene(void)
{
    switch (scene) {
    case SCENE_TITLE:
        /* How long the title was up decides the seed. */
        next_random();
        if (pressed & (BUTTON_START | BUTTON_A | BUTTON_RIGHT)) {
            framestep_printf("@start seed=%u", seed);
            enter_section(SECTION_MEADOW);
        }
        break;
    case SCENE_PLAY:
        play_frame();
        break;
    case SCENE_HURT:
        hurt_frame();
        break;
    case SCENE_CLEAR:
        update_player();
        /* fall through */
    case SCENE_GAME_OVER:
        if (pressed & BUTTON_START) {
            scene = SCENE_REWIND;
            reset_game();
        }
        break;
    default:
        if (!move_camera())
            scene = SCENE_TITLE;
    }
}

void main(void)
{
    seed = 0xACE1;
    load_best_score();
    compute_wind_table();
    reset_game();
    start_sound();
    start_video();

    for (;;) {
        read_buttons();
        update_scene();
        draw_player();
        draw_beetle();
        draw_coins();
        update_leaves(scene == SCENE_CLEAR || section == SECTION_ORCHARD);
        update_sound(scene == SCENE_PLAY);
        game_frame++;
        finish_frame();
    }
}
