use super::*;

const READ_PAD: &[u8] = &[0xF0, 0x00];
const DI: &[u8] = &[0xF3];
const RET: &[u8] = &[0xC9];
const LCD_OFF_IN_VBLANK: &[u8] = &[0xF0, 0x44, 0xFE, 145, 0x20, 0xFA, 0xAF, 0xE0, 0x40];
/// `ld a,[$C000]; and a; jr z` back.
const WAIT_FOR_FLAG: &[u8] = &[0xFA, 0x00, 0xC0, 0xA7, 0x28, 0xFA];
const VBLANK_TO_0300: (usize, &[u8]) = (0x40, &[0xC3, 0x00, 0x03]);
/// Counts frames at C100, and keeps the registers.
const COUNT_FRAMES: &[u8] = &[0xF5, 0xE5, 0x21, 0x00, 0xC1, 0x34, 0xE1, 0xF1, 0xD9];
/// The same, and sets the flag at C000 when the count wraps, after 256 frames.
const SET_FLAG_LATE: &[u8] =
    &[0xF5, 0xE5, 0x21, 0x00, 0xC1, 0x34, 0x20, 0x05, 0x3E, 1, 0xEA, 0x00, 0xC0, 0xE1, 0xF1, 0xD9];

fn wait_for_line(line: u8) -> Vec<u8> {
    vec![0xF0, 0x44, 0xFE, line, 0x20, 0xFA]
}

/// Each error's kind, level, address and frame.
fn errors(mut game: Game) -> Vec<(ErrorKind, Level, u16, u64)> {
    let errors = game.run(2_100).errors.into_iter();
    errors
        .map(|error| (error.kind, error.level, error.location.address, error.first_frame))
        .collect()
}

fn hang_at(address: u16) -> [(ErrorKind, Level, u16, u64); 1] {
    [(ErrorKind::Hang, Level::Error, address, 32)]
}

fn levels(game: Game) -> Vec<Level> {
    errors(game).into_iter().map(|error| error.1).collect()
}

#[test]
fn a_halt_that_nothing_can_end_is_a_hang() {
    assert_eq!(errors(Game::of(&[HALT, COUNT, RET])), hang_at(0x150));
    let lcd_off = Game::of(&[LCD_OFF_IN_VBLANK, ENABLE_VBLANK, HALT, COUNT, RET]);
    assert_eq!(errors(lcd_off), hang_at(0x161));
}

#[test]
fn a_wait_for_what_cannot_come_is_a_hang() {
    assert_eq!(errors(Game::of(&[WAIT_FOR_FLAG, RET])), hang_at(0x154));
    assert_eq!(errors(Game::of(&[&wait_for_line(200), RET])), hang_at(0x154));
    assert_eq!(errors(Game::of(&[LCD_OFF_IN_VBLANK, &wait_for_line(144), RET])), hang_at(0x15D));
    let busy_handler = [VBLANK_TO_0300, (0x300, COUNT_FRAMES)];
    assert_eq!(errors(Game::with(&[ENABLE_VBLANK, WAIT_FOR_FLAG], &busy_handler)), hang_at(0x15C));
    let shut_out = [VBLANK_TO_0300, (0x300, SET_FLAG_LATE)];
    assert_eq!(errors(Game::with(&[ENABLE_VBLANK, DI, WAIT_FOR_FLAG], &shut_out)), hang_at(0x15D));
}

#[test]
fn an_endless_sweep_is_a_hang_only_in_a_game_that_once_listened() {
    // ld h,$C0; then ld [hl],a; inc l
    let sweep = [&[0x26, 0xC0][..], &forever(&[&[0x77, 0x2C]])].concat();
    assert_eq!(levels(Game::of(&[READ_PAD, &sweep])), [Level::Error]);
    assert_eq!(levels(Game::of(&[&sweep])), []);
}

#[test]
fn a_wait_that_a_handler_ends_late_is_no_error_however_it_writes_the_flag() {
    // Each runs when the count of frames wraps.
    let ways: [&[u8]; 4] = [
        &[0x21, 0xFF, 0xBF, 0x23, 0x34], // ld hl,$BFFF; inc hl; inc [hl]
        &[0x21, 0x10, 0xC1, 0x2A, 0x66, 0x6F, 0x34], // through the pointer at C110
        &[0x3E, 5, 0xE0, 0xFF, 0xE0, 0x07], // enables the timer, whose handler does it
        &[0x21, 0x00, 0x04, 0xE9],       // jp hl
    ];
    let sets_flag: &[u8] = &[0x3E, 1, 0xEA, 0x00, 0xC0, 0xE1, 0xF1, 0xD9];
    for way in ways {
        let handler =
            [&COUNT_FRAMES[..6], &[0x20, way.len() as u8], way, &COUNT_FRAMES[6..]].concat();
        let timer = [0xF5, 0xE5, 0xC3, 0x00, 0x04];
        let others = [VBLANK_TO_0300, (0x300, &handler), (0x50, &timer), (0x400, sets_flag)];
        let pointer = [0x3E, 0xC0, 0xEA, 0x11, 0xC1];
        let title = forever(&[READ_PAD]);
        let mut game = Game::with(&[&pointer, ENABLE_VBLANK, WAIT_FOR_FLAG, &title], &others);
        let seen = game.run(300);
        assert!(seen.pad_read && seen.errors.is_empty(), "{way:02X?}: {:?}", seen.errors);
    }
}

#[test]
fn an_ending_is_never_an_error() {
    // ld a,[$C000]; and a; jr z to the start; inc b
    let unless_done = [HALT, &[0xFA, 0x00, 0xC0, 0xA7, 0x28, 0xF8, 0x04]].concat();
    let masks = [0xAF, 0xE0, 0xFF, 0xE0, 0x0F];
    let bodies: [&[&[u8]]; 7] = [
        &[],
        &[&[0, 0]],
        &[COUNT],
        &[&work(100)],
        &[HALT],
        &[&masks, HALT],
        &[&wait_for_line(144), COUNT],
    ];
    assert_eq!(
        levels(Game::of(&[READ_PAD, ENABLE_VBLANK, &forever(&[&unless_done])])),
        [Level::Warning]
    );
    for ending in bodies.map(forever) {
        for interrupts in [ENABLE_VBLANK, DI] {
            let levels = levels(Game::of(&[READ_PAD, interrupts, &ending]));
            assert!(!levels.contains(&Level::Error), "{ending:02X?}");
        }
    }
    assert_eq!(levels(Game::of(&[READ_PAD, DI, HALT])), [Level::Warning]);
    assert_eq!(levels(Game::of(&[READ_PAD, SPIN])), [Level::Warning]);
    assert_eq!(levels(Game::of(&[SPIN])), []);
}

#[test]
fn a_title_screen_a_splash_screen_and_a_long_load_are_not_reported() {
    let title = forever(&[READ_PAD]);
    assert_eq!(errors(Game::of(&[&title])), []);

    let handler = [VBLANK_TO_0300, (0x300, SET_FLAG_LATE)];
    assert_eq!(errors(Game::with(&[READ_PAD, ENABLE_VBLANK, WAIT_FOR_FLAG, &title], &handler)), []);

    // `dec d; jr nz` round 65,536 turns of work.
    let load = [&work(0)[..], &[0x15, 0x20, 0xF1]].concat();
    assert_eq!(errors(Game::of(&[READ_PAD, &load, &title])), []);

    // Enables the joypad interrupt alone.
    assert_eq!(errors(Game::of(&[&[0x3E, 0x10, 0xE0, 0xFF], HALT, COUNT, RET])), []);
}

#[test]
fn a_wait_that_a_chip_may_end_is_a_warning() {
    // Starts a transfer on the other console's clock, and polls for its end.
    let link = [0x3E, 0x80, 0xE0, 0x02, 0xF0, 0x02, 0x87, 0x38, 0xFB];
    let seen = errors(Game::of(&[READ_PAD, &link, RET]));
    assert_eq!(seen, [(ErrorKind::Hang, Level::Warning, 0x159, 2_049)]);
}

#[test]
fn a_wait_on_cartridge_ram_that_is_not_there_is_a_warning() {
    let flash_cartridge = [0x21, 0x01, 0xBD, 0xCB, 0x7E, 0x20, 0xFC];
    let seen = errors(Game::of(&[READ_PAD, &flash_cartridge, RET]));
    assert!(matches!(seen[..], [_, (ErrorKind::Hang, Level::Warning, ..)]), "{seen:?}");
}

#[test]
fn asserts_and_crash_handlers_are_known_without_symbols() {
    let assert = Game::of(&[SPIN, RET, b"Assert(%s) failed"]);
    assert_eq!(errors(assert), [(ErrorKind::Assert, Level::Error, 0x150, 1)]);

    let handler =
        [(0, &[0, 0, 0xFF][..]), (0x38, &[0xF3, 0xC3, 0x00, 0x03]), (0x300, WAIT_FOR_FLAG)];
    let crash = Game::with(&[&[0xFF]], &handler);
    assert_eq!(errors(crash), [(ErrorKind::CrashScreen, Level::Error, 0x150, 1)]);
}

#[test]
fn version_1_knows_no_hangs() {
    assert_eq!(errors(Game::of(&[WAIT_FOR_FLAG, RET]).under_version(1)), []);
}
