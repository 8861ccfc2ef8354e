/* What the planted bugs share. A comment marks each faulty line with the bug's name. */
#ifndef BUGS_H
#define BUGS_H

#include "framestep.h"
#include "game.h"
#include "hardware.h"

#define LY IO(0xFF44)
#define BGP IO(0xFF47)
#define ROM_BANK IO(0x2000)

/* As in GBDK. */
void __assert(const char *expression, const char *function, const char *file, unsigned int line);
#define assert(x) ((x) ? (void)0 : __assert(#x, __func__, __FILE__, __LINE__))

/* The game's own. */
void copy_bytes(uint8_t *to, const uint8_t *from, uint16_t count);
void copy_row(const uint8_t *from, uint8_t *to);
void read_buttons(void);
void wait_for_next_frame(void);
void write_text(const char *text);

/* picker.c */
extern volatile uint16_t vblanks;
void show_text(const char *text);

#endif
