/* Effects on the first pulse channel, the tune on the second, and thuds on the noise channel. */
#include "game.h"
#include "hardware.h"

#define EFFECT_NOTE_FRAMES 3
#define TUNE_NOTE_FRAMES 12

enum Note { END, HOLD, C4, D4, E4, G4, A4, C5, D5, E5, G5, A5, C6, E6, G6 };

#define PERIOD(hertz) (2048 - 131072 / (hertz))
static const uint16_t periods[] = {
    0,           0,           PERIOD(262), PERIOD(294), PERIOD(330),  PERIOD(392),  PERIOD(440), PERIOD(523),
    PERIOD(587), PERIOD(659), PERIOD(784), PERIOD(880), PERIOD(1047), PERIOD(1319), PERIOD(1568),
};

/* An enum Sound is an offset into this. */
static const uint8_t effects[] = {
    [SOUND_JUMP] = G4, C5, E5, G5, END,
    [SOUND_COIN] = C6, E6, G6, END,
    [SOUND_HURT] = A4, HOLD, G4, HOLD, E4, D4, C4, END,
    [SOUND_GOAL] = C5, HOLD, E5, HOLD, G5, HOLD, C6, HOLD, HOLD, HOLD, A5, HOLD, C6, HOLD, E6, END,
};

static const uint8_t tune[] = {
    C5, HOLD, G4, A4, C5, HOLD, E5, D5, C5, A4, G4, E4, G4, HOLD, HOLD, HOLD,
    A4, HOLD, E4, G4, A4, C5, D5, E5, D5, HOLD, A4, G4, C5, HOLD, HOLD, HOLD,
};

static const uint8_t *effect;
static uint8_t effect_timer, tune_timer, tune_step;

void start_sound(void)
{
    /* Off first, since the boot chime leaves a channel running. */
    NR52 = 0;
    NR52 = 0x80;
    NR50 = 0x77;
    NR51 = 0xFF;
    NR10 = 0;
    NR11 = 0x80;
    NR12 = 0xA2;
    NR21 = 0x40;
    NR22 = 0x53;
    NR42 = 0xA1;
    NR43 = 0x55;
}

void play_sound(uint8_t sound)
{
    effect = effects + sound;
    effect_timer = 0;
}

void play_thud(void)
{
    NR44 = 0x80;
}

void update_sound(bool music)
{
    if (effect && !effect_timer--) {
        effect_timer = EFFECT_NOTE_FRAMES - 1;
        uint8_t note = *effect++;
        if (note == END) {
            effect = 0;
        } else if (note != HOLD) {
            NR13 = periods[note];
            NR14 = periods[note] >> 8 | 0x80;
        }
    }
    if (music && !tune_timer--) {
        tune_timer = TUNE_NOTE_FRAMES - 1;
        uint8_t note = tune[tune_step++ & (sizeof tune - 1)];
        if (note != HOLD) {
            NR23 = periods[note];
            NR24 = periods[note] >> 8 | 0x80;
        }
    }
}
