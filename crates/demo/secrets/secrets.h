/* What the secrets build adds to the game. A comment marks each faulty line with the bug's name. */
#ifndef SECRETS_H
#define SECRETS_H

#include "bugs.h"

#define BUTTON_B 0x02
#define BUTTON_SELECT 0x04
#define BUTTON_UP 0x40
#define BUTTON_DOWN 0x80

enum Mode { MODE_WALKING, MODE_PAUSED, MODE_MENU, MODE_IN_TREE };

/* player.c */
extern bool on_ground, facing_left;

/* hooks.c */
extern uint8_t mode, new_buttons;
void say(const char *text);
void resume(void);

/* pause.c */
void pause(const char *text);
void update_pause(void);

/* menu.c */
void open_menu(void);
void update_menu(void);

/* places.c */
void visit_places(void);
void update_tree(void);

/* endings.c */
void after_death(void);
void greet_champion(void);

/* scenery.s */
const char *sign_text(void);
void pick_mushroom(void);

#endif
