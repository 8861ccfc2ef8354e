/* The cheat code's reward, in a bank of its own. */
#pragma bank 2
#include "secrets.h"

void draw_sound_test(void)
{
    say("     SOUND TEST");
}
