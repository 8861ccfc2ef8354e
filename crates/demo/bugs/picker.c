/* Joins the planted bugs to the game. The buttons that are held with Select pick one. */
#include "bugs.h"

#define A 0x01
#define B 0x02
#define SELECT 0x04
#define START 0x08
#define RIGHT 0x10
#define LEFT 0x20
#define UP 0x40
#define DOWN 0x80
#define DELAY_FRAMES 20

void show_hint(void), greet_player(void), clear_trail(void), count_coins_left(void);
void open_shop(void), play_jingle(void), finish_combo(void), next_weather(void), next_pose(void);
void run_hook(void), reveal_map(void), pause_menu(void), roll_credits(void), set_fade(void);
void silence_interrupts(void), save_game(void), load_bonus_room(void), fade_out(void);
void buy_lives(void) __banked;
void count_visit(void), extend_streak(void), keep_checkpoint(void);
void show_ending(void), stop_at_ending(void), unpack_level(void), show_splash(void);
void game_vblank(void);

volatile uint16_t vblanks;

static uint8_t picked, delay;

void on_vblank(void)
{
    game_vblank();
    vblanks++;
}

void show_text(const char *text)
{
    write_text(text);
    wait_for_next_frame();
    copy_row(status_bar, WINDOW_MAP);
}

void run_picked(void)
{
    switch (picked) {
    case 0: show_hint(); break;
    case B: greet_player(); break;
    case UP: clear_trail(); break;
    case DOWN: count_coins_left(); break;
    case LEFT: open_shop(); break;
    case B | UP: play_jingle(); break;
    case B | DOWN: finish_combo(); break;
    case B | LEFT: next_weather(); break;
    case UP | LEFT: next_pose(); break;
    case DOWN | LEFT: run_hook(); break;
    case A: reveal_map(); break;
    case A | B: pause_menu(); break;
    case A | UP: roll_credits(); break;
    case A | DOWN: set_fade(); break;
    case A | LEFT: silence_interrupts(); break;
    case A | B | UP: save_game(); break;
    case A | B | DOWN: load_bonus_room(); break;
    case A | B | LEFT: fade_out(); break;
    case START: buy_lives(); break;
    case START | B: count_visit(); break;
    case START | UP: extend_streak(); break;
    case START | DOWN: keep_checkpoint(); break;
    case START | LEFT: show_ending(); break;
    case START | A: stop_at_ending(); break;
    case START | A | B: unpack_level(); break;
    case START | A | UP: show_splash(); break;
    }
    framestep_printf("@survived");
}

/* The main loop calls this in place of finish_frame. */
void finish_frame_with_bugs(void)
{
    if (delay) {
        if (!--delay)
            run_picked();
    } else if (buttons & SELECT) {
        picked = buttons & ~(SELECT | RIGHT);
        delay = DELAY_FRAMES;
    }
    finish_frame();
}
