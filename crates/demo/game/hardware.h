/* The registers and memories that the game touches. */
#ifndef HARDWARE_H
#define HARDWARE_H

#include <stdint.h>

#define IO(address) (*(volatile uint8_t *)(address))

#define JOYP IO(0xFF00)
#define IF IO(0xFF0F)
#define NR10 IO(0xFF10)
#define NR11 IO(0xFF11)
#define NR12 IO(0xFF12)
#define NR13 IO(0xFF13)
#define NR14 IO(0xFF14)
#define NR21 IO(0xFF16)
#define NR22 IO(0xFF17)
#define NR23 IO(0xFF18)
#define NR24 IO(0xFF19)
#define NR42 IO(0xFF21)
#define NR43 IO(0xFF22)
#define NR44 IO(0xFF23)
#define NR50 IO(0xFF24)
#define NR51 IO(0xFF25)
#define NR52 IO(0xFF26)
#define LCDC IO(0xFF40)
#define STAT IO(0xFF41)
#define OBP0 IO(0xFF48)
#define OBP1 IO(0xFF49)
#define WY IO(0xFF4A)
#define WX IO(0xFF4B)
#define VBK IO(0xFF4F)
#define BCPS IO(0xFF68)
#define BCPD IO(0xFF69)
#define OCPS IO(0xFF6A)
#define OCPD IO(0xFF6B)
#define IE IO(0xFFFF)

/* MBC5 */
#define RAM_ENABLE IO(0x1000)
#define RAM_BANK IO(0x4000)
#define CARTRIDGE_RAM 0xA000

#define SPRITE_TILES ((uint8_t *)0x8000)
#define HIGH_TILES ((uint8_t *)0x8800)
#define LOW_TILES ((uint8_t *)0x9000)
#define BACKGROUND_MAP ((uint8_t *)0x9800)
#define WINDOW_MAP ((uint8_t *)0x9C00)

#define BUTTON_A 0x01
#define BUTTON_START 0x08
#define BUTTON_RIGHT 0x10
#define BUTTON_LEFT 0x20

#define SPRITE_FLIP_X 0x20
#define SPRITE_OBP1 0x10

#endif
