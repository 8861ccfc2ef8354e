/* Radish Run. Positions are pixels: x from the level's left edge, y from the top of the screen.
 * Functions are not static, so that the symbol files name them all. */
#ifndef GAME_H
#define GAME_H

#include <stdbool.h>
#include <stdint.h>

#include "assets.h"

#define FIELD_TOP 56
#define GROUND_Y 120

enum Scene { SCENE_TITLE, SCENE_PLAY, SCENE_HURT, SCENE_CLEAR, SCENE_GAME_OVER, SCENE_REWIND };
enum Section { SECTION_MEADOW, SECTION_ORCHARD, SECTION_BRAMBLES, SECTION_COUNT };

/* main.c */
extern uint8_t scene, section, coins, lives, buttons;
extern uint16_t score, best_score, seed, game_frame;
void add_score(uint8_t points);
void hurt_player(const char *cause);

/* player.c: x is the middle and y the soles. */
extern uint16_t player_x;
extern int16_t player_y;
extern int8_t player_speed_y;
void place_player(uint16_t x);
void update_player(void);
void fall(void);
void draw_player(void);

/* world.c */
uint8_t block_at(uint16_t x, int16_t y);
void reset_coins(void);
void reset_beetle(void);
void update_coins(void);
void update_beetle(void);
void draw_coins(void);
void draw_beetle(void);

/* leaves.c */
uint8_t next_random(void);
void compute_wind_table(void);
void update_leaves(bool falling);

/* video.c */
extern uint16_t camera_x;
void start_video(void);
bool move_camera(void);
void put_sprite(uint8_t x, uint8_t y, uint8_t tile, uint8_t attributes);
void put_sprite_pair(uint8_t x, uint8_t y, uint8_t tile, uint8_t attributes);
void finish_frame(void);

/* status_bar.c */
extern uint8_t status_bar[20];
bool update_status_bar(void);

/* sound.c */
enum Sound { SOUND_JUMP = 0, SOUND_COIN = 5, SOUND_HURT = 9, SOUND_GOAL = 17 };
void start_sound(void);
void play_sound(uint8_t sound);
void play_thud(void);
void update_sound(bool music);

/* save.c */
void load_best_score(void);
void save_best_score(void);

#endif
