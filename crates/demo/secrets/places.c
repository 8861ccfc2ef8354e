/* What the player can do at places in the level. */
#include "secrets.h"

#define SIGN_COLUMN 4
#define MUSHROOM_COLUMN 39
#define TREE_COLUMN 52
#define LOOKOUT_COLUMN 84
#define PLANK_Y 88
#define BRANCH_Y 80

/* Only a player who is on the ground can get down, and nobody in the tree is. */
void update_tree(void)
{
    if (new_buttons & BUTTON_DOWN && on_ground) /* BUG: stuck_in_tree */
        mode = MODE_WALKING;
}

void climb_tree(void)
{
    mode = MODE_IN_TREE;
    player_y = BRANCH_Y;
    on_ground = false;
}

/* The table never changes, and takes longer than a frame. */
void blow_gust(void)
{
    if (!((uint8_t)game_frame & 3))
        compute_wind_table(); /* BUG: windy_planks */
}

static bool surveyed[LEVEL_COLUMNS];

/* It never asks whether a column is surveyed already, so two neighbours call each other for ever. */
void survey_column(uint8_t column)
{
    if (column >= LEVEL_COLUMNS)
        return;
    surveyed[column] = true;
    survey_column(column - 1); /* BUG: lookout */
    survey_column(column + 1); /* BUG: lookout */
    play_thud();
}

void visit_places(void)
{
    uint8_t column = player_x >> 4;
    if (new_buttons & BUTTON_UP) {
        if (column == SIGN_COLUMN)
            pause(sign_text());
        else if (column == TREE_COLUMN)
            climb_tree();
        else if (column == LOOKOUT_COLUMN && player_y == PLANK_Y)
            survey_column(column);
    } else if (new_buttons & BUTTON_B && buttons & BUTTON_DOWN && column == MUSHROOM_COLUMN) {
        pick_mushroom();
    } else if (section == SECTION_ORCHARD && player_y == PLANK_Y) {
        blow_gust();
    }
}
