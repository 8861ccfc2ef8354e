/* Select shows a hint in the status bar. */
#include "bugs.h"

#define COLUMNS 20

static const char hint[] = "  PRESS A TO JUMP!  ";

void show_hint(void)
{
    uint8_t row[16];
    for (uint8_t at = 0; at < COLUMNS; at++)
        row[at] = font_tiles[hint[at] - ' ']; /* BUG: local_overrun */
    wait_for_next_frame();
    copy_row(row, WINDOW_MAP);
}
