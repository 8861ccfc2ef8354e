/* Messages from a Game Boy game to Framestep, for SDCC and GBDK.
 *
 *     framestep_printf("@death wave=%u", wave);    an event with data
 *     FRAMESTEP_MARK("boss");                      opens a section
 *     FRAMESTEP_PASS();                            ends a test
 *     FRAMESTEP_FAIL("no key");
 *     framestep_printf("anything else");           a log line
 *
 * The emulator does the formatting, so a message costs a few dozen cycles, and does nothing on a
 * console. %d %u %x %c and %s take the two bytes that C passes. SDCC passes one byte for an argument
 * that is cast to a char type in the call: print that with %hd, %hu or %hx.
 *
 * Define FRAMESTEP_QUIET to leave the messages out of a build.
 */
#ifndef FRAMESTEP_H
#define FRAMESTEP_H

#ifdef FRAMESTEP_QUIET
#define framestep_printf(...) ((void)0)
#else
/* Machine code, because a C function in a header does not link twice under --debug.
 * Static, so that each file has a copy in its own bank. */
static const unsigned char framestep_message[] = {
    0xF8, 0x02, 0x2A, 0x5E, 0x23,             /* ld hl,sp+2; ld a,(hl+); ld e,(hl); inc hl */
    0xE5, 0x63, 0x6F, 0xD1,                   /* HL = the format, DE = the arguments' address */
    0x52, 0x18, 0x04, 0x64, 0x64, 0x00, 0x02, /* ld d,d; jr over the signature */
    0xC9,                                     /* ret */
};
#define framestep_printf(...) ((void (*)(const char *, ...))framestep_message)(__VA_ARGS__)
#endif

#define FRAMESTEP_MARK(label) framestep_printf("@mark %s", (label))
#define FRAMESTEP_PASS() framestep_printf("@pass")
#define FRAMESTEP_FAIL(why) framestep_printf("@fail %s", (why))

#endif
