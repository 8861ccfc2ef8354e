/* Select opens a menu. Up and Down choose, A accepts and B leaves. */
#include "secrets.h"

#define MAX_LIVES 5
#define LIFE_PRICE 5
#define LIFE_REFUND 2

enum Page { PAGE_MAIN, PAGE_SHOP, PAGE_OPTIONS, PAGE_ERASE };
enum { ROWS = 3 };

/* The font has few letters. In it, * is a heart and $ a coin. */
static const char *const labels[][ROWS] = {
    {" RETURN", " SHOP", " OPTIONS"},
    {" RETURN", " ADD A *  $5", " TRADE IN A *  $2"},
    {" RETURN", " HEAR A TUNE", " ERASE BEST SCORE"},
    {" RETURN", " DO NOT ERASE IT", " ERASE IT!"},
};

uint8_t menu_page, menu_row;

/* A player who has the most lives can buy one more. */
void buy_life(void)
{
    if (coins < LIFE_PRICE || lives > MAX_LIVES)
        return;
    coins -= LIFE_PRICE;
    lives++; /* BUG: sixth_life */
    play_sound(SOUND_COIN);
}

/* The last life should not be for sale. */
void sell_life(void)
{
    if (!lives)
        return;
    lives--;
    coins += LIFE_REFUND;
    play_sound(SOUND_HURT);
    if (!lives)
        FRAMESTEP_FAIL("playing with no lives"); /* BUG: last_life_sold */
}

/* It fades the sound out first, and an odd volume never reaches 0 in steps of 2. */
void erase_best_score(void)
{
    for (uint8_t volume = 7; volume != 0; volume -= 2) /* BUG: erase_best_score */
        NR50 = volume;                                 /* BUG: erase_best_score */
    best_score = 0;
    save_best_score();
    start_sound();
}

void show_page(uint8_t page)
{
    menu_page = page;
    menu_row = 0;
    say(labels[page][0]);
}

void open_menu(void)
{
    mode = MODE_MENU;
    show_page(PAGE_MAIN);
}

void accept_row(void)
{
    switch (menu_page * ROWS + menu_row) {
    case PAGE_MAIN * ROWS: resume(); break;
    case PAGE_MAIN * ROWS + 1: show_page(PAGE_SHOP); break;
    case PAGE_MAIN * ROWS + 2: show_page(PAGE_OPTIONS); break;
    case PAGE_SHOP * ROWS + 1: buy_life(); break;
    case PAGE_SHOP * ROWS + 2: sell_life(); break;
    case PAGE_OPTIONS * ROWS + 1: play_sound(SOUND_GOAL); break;
    case PAGE_OPTIONS * ROWS + 2: show_page(PAGE_ERASE); break;
    case PAGE_ERASE * ROWS + 2: erase_best_score(); break;
    default: show_page(PAGE_MAIN);
    }
}

void update_menu(void)
{
    if (new_buttons & BUTTON_B)
        resume();
    else if (new_buttons & BUTTON_A)
        accept_row();
    else if (new_buttons & BUTTON_DOWN && menu_row < ROWS - 1)
        say(labels[menu_page][++menu_row]);
    else if (new_buttons & BUTTON_UP && menu_row)
        say(labels[menu_page][--menu_row]);
}
