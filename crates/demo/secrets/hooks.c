/* Joins the additions to the game. The Makefile renames four calls so that they come here. */
#include "secrets.h"

uint8_t mode, new_buttons;

static uint8_t old_buttons, old_scene;
static bool has_won, is_covered, text_changed;
static uint8_t covered_bar[sizeof status_bar];

/* Covers the status bar until play resumes. */
void say(const char *text)
{
    if (!is_covered)
        copy_bytes(covered_bar, status_bar, sizeof status_bar);
    for (uint8_t at = 0; at < sizeof status_bar; at++)
        status_bar[at] = font_tiles[0];
    write_text(text);
    is_covered = text_changed = true;
}

void show_text(const char *text)
{
    say(text);
    finish_frame();
}

void resume(void)
{
    copy_bytes(status_bar, covered_bar, sizeof status_bar);
    is_covered = false;
    text_changed = true;
    mode = MODE_WALKING;
}

bool update_status_bar_with_secrets(void)
{
    if (text_changed) {
        text_changed = false;
        return true;
    }
    return !is_covered && update_status_bar();
}

void update_player_with_secrets(void)
{
    new_buttons = buttons & ~old_buttons;
    if (scene != SCENE_PLAY) {
        has_won = true;
        update_player();
    } else if (mode == MODE_PAUSED) {
        update_pause();
    } else if (mode == MODE_MENU) {
        update_menu();
    } else if (mode == MODE_IN_TREE) {
        update_tree();
    } else if (has_won) {
        has_won = false;
        greet_champion();
    } else if (on_ground && new_buttons & BUTTON_START) {
        pause("       PAUSED");
    } else if (on_ground && new_buttons & BUTTON_SELECT) {
        open_menu();
    } else {
        update_player();
        if (on_ground && scene == SCENE_PLAY)
            visit_places();
    }
}

void update_beetle_with_secrets(void)
{
    if (mode == MODE_WALKING)
        update_beetle();
}

void finish_frame_with_secrets(void)
{
    if (scene == SCENE_HURT && old_scene != SCENE_HURT)
        after_death();
    old_scene = scene;
    old_buttons = buttons;
    finish_frame();
}
