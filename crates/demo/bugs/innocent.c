/* No bugs: each of these ignores the pad for a long time, on purpose. */
#include "bugs.h"

#define SPLASH_FRAMES 400

uint16_t level_checksum;

void show_ending(void)
{
    show_text("      THE END       ");
    for (;;)
        wait_for_next_frame();
}

void stop_at_ending(void)
{
    show_text(" THANKS FOR PLAYING ");
    for (;;)
        ;
}

/* Some seconds of work, with the LCD and interrupts off. */
void unpack_level(void)
{
    wait_for_next_frame();
    __asm__("di");
    LCDC = 0;
    for (uint8_t pass = 0; pass < 60; pass++) {
        for (uint16_t at = 0; at < sizeof background_tiles; at++)
            level_checksum += background_tiles[at];
    }
    LCDC = 0xE7;
    __asm__("ei");
}

void show_splash(void)
{
    show_text("   A RADISH GAME    ");
    vblanks = 0;
    while (vblanks < SPLASH_FRAMES)
        ;
}
