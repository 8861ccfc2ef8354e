/* Variables in the upper half of work RAM, which start-up does not clear. */
#include "bugs.h"

struct Checkpoint {
    uint16_t x;
    uint8_t reserved[5];
    uint8_t lives;
};

__at(0xD000) uint8_t visits[SECTION_COUNT];
__at(0xD008) struct Checkpoint checkpoint;
struct Checkpoint last_checkpoint;

void count_visit(void)
{
    if (visits[section] == 0) /* BUG: unset_variable */
        show_text("A NEW PLACE");
    visits[section] = 1;
}

/* No bug: the reserved bytes are copied and never used. */
void keep_checkpoint(void)
{
    checkpoint.x = player_x;
    checkpoint.lives = lives;
    copy_bytes((uint8_t *)&last_checkpoint, (uint8_t *)&checkpoint, sizeof checkpoint);
    if (last_checkpoint.lives)
        place_player(last_checkpoint.x);
}
