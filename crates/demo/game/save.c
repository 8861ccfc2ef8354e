/* The best score, in battery RAM. */
#include "game.h"
#include "hardware.h"

#define MAGIC 0x5252

struct Save {
    uint16_t magic, best_score, inverse;
};

#define SAVE ((volatile struct Save *)CARTRIDGE_RAM)

void load_best_score(void)
{
    RAM_BANK = 0;
    RAM_ENABLE = 0x0A;
    if (SAVE->magic == MAGIC && (SAVE->best_score ^ SAVE->inverse) == 0xFFFF)
        best_score = SAVE->best_score;
    RAM_ENABLE = 0;
}

void save_best_score(void)
{
    RAM_ENABLE = 0x0A;
    SAVE->magic = MAGIC;
    SAVE->best_score = best_score;
    SAVE->inverse = ~best_score;
    RAM_ENABLE = 0;
}
