/* Hangs in C. */
#include "bugs.h"

/* Interrupts stay off, so the frame that it waits for never comes. */
void save_game(void)
{
    __asm__("di"); /* BUG: wait_after_di */
    save_best_score();
    show_text("SAVED");
}

void wait_for_line(uint8_t line)
{
    while (LY != line)
        ;
}

/* LY stands still while the LCD is off. */
void load_bonus_room(void)
{
    wait_for_line(148);
    LCDC = 0; /* BUG: wait_with_lcd_off */
    copy_bytes(BACKGROUND_MAP, backdrop_tiles, sizeof backdrop_tiles);
    wait_for_line(145);
    LCDC = 0xE7;
}

/* An odd volume never reaches 0 in steps of 2. */
void fade_out(void)
{
    uint8_t volume = 7;
    while (volume != 0) { /* BUG: endless_loop */
        NR50 = volume;    /* BUG: endless_loop */
        volume -= 2;      /* BUG: endless_loop */
    }
    show_text("QUIET");
}
