/* Two players race to the flag over a link cable. This main loop replaces the game's own. */
#include "framestep.h"
#include "game.h"
#include "hardware.h"

#define SB IO(0xFF01)
#define SC IO(0xFF02)
#define LISTEN 0x80
#define SEND 0x81
#define SERIAL_INTERRUPT 0x08

#define DAZED_FRAMES 10

/* A byte goes each way in every frame: one of these, and five bits. None is 00 or FF, which is what
 * comes from a console that is not listening, or from no console. */
#define KIND 0xE0
enum Kind { X_LOW = 0x20, X_HIGH = 0x40, HEIGHT = 0x60, STATUS = 0x80, HELLO = 0xA0 };
#define COIN_COUNT 0x0F
#define AT_FLAG 0x10

enum Result { RACING, WON, LOST };

void read_buttons(void);
void reset_game(void);
void update_scene(void);
void enter_section(uint8_t next);

volatile uint8_t received, outgoing;
bool is_host;
uint8_t result, dazed, rival_y, rival_coins;
uint16_t rival_x;

static uint8_t next_kind, rival_x_low, buttons_before;
static uint16_t sent_x;

void listen(void)
{
    is_host = false;
    SB = outgoing = HELLO;
    SC = LISTEN;
}

/* Whoever presses Start gives the clock. If both do at once, neither hears the other. */
void wait_for_rival(uint8_t heard)
{
    if (heard == HELLO) {
        framestep_printf("@start host=%u", is_host);
        enter_section(SECTION_MEADOW);
    } else if (is_host) {
        listen();
    } else if (buttons & ~buttons_before & BUTTON_START) {
        is_host = true;
        SC = SEND;
    }
    buttons_before = buttons;
}

void hear_rival(uint8_t heard)
{
    uint8_t bits = heard & ~KIND;
    switch (heard & KIND) {
    case X_LOW:
        rival_x_low = bits;
        break;
    case X_HIGH:
        rival_x = (bits << 5 | rival_x_low) << 1;
        break;
    case HEIGHT:
        rival_y = bits << 3;
        break;
    case STATUS:
        for (; (rival_coins ^ bits) & COIN_COUNT; rival_coins++)
            dazed += DAZED_FRAMES;
        if (bits & AT_FLAG && result == RACING) {
            result = LOST;
            scene = SCENE_GAME_OVER;
            framestep_printf("@lost x=%u", player_x);
        }
    }
}

void tell_rival(void)
{
    uint8_t bits;
    next_kind = next_kind == STATUS ? X_LOW : next_kind + X_LOW;
    if (next_kind == X_LOW) {
        sent_x = player_x >> 1;
        bits = sent_x;
    } else if (next_kind == X_HIGH) {
        bits = sent_x >> 5;
    } else if (next_kind == HEIGHT) {
        bits = player_y >> 3;
    } else {
        bits = coins & COIN_COUNT | (result == WON ? AT_FLAG : 0);
    }
    outgoing = next_kind | bits & ~KIND;
    if (is_host)
        SC = SEND;
}

void race(void)
{
    lives = 3;
    if (dazed && scene == SCENE_PLAY) {
        dazed--;
        return;
    }
    update_scene();
    if (scene == SCENE_CLEAR)
        result = WON;
}

void draw_rival(void)
{
    uint16_t x = rival_x - camera_x;
    if (rival_y && x <= 160)
        put_sprite_pair(x, rival_y, SPRITE_STAND, PALETTE_BEETLE | SPRITE_OBP1);
}

void main(void)
{
    seed = 0xACE1;
    compute_wind_table();
    reset_game();
    start_sound();
    start_video();
    IE |= SERIAL_INTERRUPT;
    listen();

    for (;;) {
        uint8_t heard = received;
        read_buttons();
        if (scene == SCENE_TITLE) {
            wait_for_rival(heard);
        } else {
            hear_rival(heard);
            tell_rival();
            if (result == RACING)
                race();
        }
        draw_player();
        draw_beetle();
        draw_coins();
        draw_rival();
        update_leaves(result == WON || section == SECTION_ORCHARD);
        update_sound(scene == SCENE_PLAY);
        game_frame++;
        finish_frame();
    }
}
