/* Runs one script at a time, and draws its dialogue. Each letter is shown as a stripe of its code. */
#include "engine.h"

#define CLOSED 144
#define CURSOR_TILE 0xCB
#define FIRST_TEXT_TILE 0xCC

typedef struct Context {
    const uint8_t *pc;
    uint8_t bank;
    struct Context *next;
    uint8_t stack[11], waitable;
} Context;

static Context context;
Context *first_ctx, *executing_ctx;
uint8_t vm_lock_state, vm_exception_code, input_slots[8];
int16_t script_memory[768];

uint8_t win_pos_x, win_dest_pos_x, win_pos_y, win_dest_pos_y, text_drawn, ui_text_data[256];
static const uint8_t *next_letter;
static uint8_t *pen, *line_start, next_tile, unused[4];
uint8_t vwf_current_mask, *text_render_base_addr;

const uint8_t font_plain[1] = {0}, avatar_font_0[1] = {0};
const Far ui_fonts[] = {{1, font_plain}, {1, avatar_font_0}};

static void draw_letter(void) {
    uint8_t code = *next_letter++;
    if (code == 0) {
        text_drawn = 1;
    } else if (code == 1 || code == 2) {
        next_letter++;
    } else if (code == 3 || code == 4) {
        int8_t x = *next_letter++, y = *next_letter++;
        pen = line_start = (code == 3 ? WINDOW_MAP : pen) + x - (x > 0) + 32 * (y - (y > 0));
    } else if (code == 6) {
        next_letter += pressed & *next_letter ? 1 : -1;
    } else if (code == '\n') {
        pen = line_start += 32;
    } else {
        write_vram(SPRITE_TILES + 16 * next_tile + 6, code);
        write_vram(pen++, next_tile);
        next_tile = next_tile == 0xFF ? FIRST_TEXT_TILE : next_tile + 1;
    }
}

void update_overlay(void) {
    if (!text_render_base_addr) {
        text_render_base_addr = WINDOW_MAP;
        win_pos_y = win_dest_pos_y = CLOSED;
        text_drawn = 1;
        write_vram(SPRITE_TILES + 16 * CURSOR_TILE + 6, 0xFF);
    }
    if (win_pos_y != win_dest_pos_y) {
        win_pos_y += win_pos_y < win_dest_pos_y ? 4 : -4;
    } else if (!text_drawn) {
        draw_letter();
    }
    WX = 7;
    WY = win_pos_y;
}

void vm_display_text(void) {
    next_letter = ui_text_data;
    next_tile = FIRST_TEXT_TILE;
    pen = line_start = WINDOW_MAP + 33;
    text_drawn = 0;
}

/* An item is its tile, and then the items to its left, right, top and bottom. */
static uint8_t run_menu(const uint8_t *items) {
    for (uint8_t chosen = 1;;) {
        const uint8_t *item = items + 6 * (chosen - 1);
        uint8_t *cursor = WINDOW_MAP + item[0] + 32 * item[1], next = 0;
        write_vram(cursor, CURSOR_TILE);
        while (!next) {
            end_frame();
            if (pressed & A) return chosen;
            if (pressed & LEFT) next = item[2];
            if (pressed & RIGHT) next = item[3];
            if (pressed & UP) next = item[4];
            if (pressed & DOWN) next = item[5];
        }
        write_vram(cursor, 0);
        chosen = next;
    }
}

void run_script(const uint8_t *script) {
    context.pc = script;
    context.bank = 1;
    first_ctx = executing_ctx = script ? &context : 0;
    vm_lock_state = script != 0;
}

static const void *address(uint8_t low, uint8_t high) {
    return (const void *)(high << 8 | low);
}

void VM_STEP(void) {
    const uint8_t *at = context.pc;
    uint8_t *letter = ui_text_data;
    switch (*at) {
    case 0x0A: /* Nothing returns from a call. */
        context.pc = address(at[2], at[1]);
        break;
    case 0x14:
        script_memory[at[1]] = at[2];
        context.pc += 3;
        break;
    case 0x1A:
        context.pc = script_memory[at[1]] == at[2] ? address(at[3], at[4]) : at + 5;
        break;
    case 0x27:
        vm_exception_code = at[2];
        load_scene(address(at[4], at[5]));
        vm_exception_code = 0;
        break;
    case 0x40:
        while (*letter++ = *++at) {}
        context.pc = at + 1;
        for (letter = WINDOW_MAP; letter != WINDOW_MAP + 32 * 5; letter++) write_vram(letter, 0);
        vm_display_text();
        break;
    case 0x44:
        context.pc += 3;
        do end_frame();
        while (win_pos_y != win_dest_pos_y || !text_drawn || at[1] & 4 && !(pressed & A));
        pressed = 0;
        break;
    case 0x45:
        win_dest_pos_y = at[1];
        context.pc += 2;
        break;
    case 0x48:
        context.pc += 5;
        script_memory[at[4]] = run_menu(context.pc);
        context.pc += 6 * at[1];
        break;
    case 0x52:
        context.waitable = !(pressed & at[1]);
        context.pc += context.waitable ? 0 : 2;
        break;
    default:
        run_script(0);
    }
}

void update_scripts(void) {
    for (context.waitable = 0; first_ctx && !context.waitable;) VM_STEP();
}
