use framestep_types::{Location, Region};

use super::*;

fn poke(game: &mut Game, bank: u16, address: u16, bytes: &[u8]) {
    for (address, &byte) in (address..).zip(bytes) {
        game.machine.poke(Location { bank, address }, byte).unwrap();
    }
}

#[test]
fn objects_are_in_screen_coordinates_and_a_crowded_line_is_sampled() {
    let mut game = Game::of(&[SPIN]);
    game.run(2);
    poke(&mut game, 0, 0xFF40, &[0x93]);
    poke(&mut game, 0, 0xFE00, &[0; 160]);
    poke(&mut game, 0, 0xFE00, &[30, 20, 5, 0x20].repeat(10));
    assert_eq!(game.run(1).samples, []);
    poke(&mut game, 0, 0xFE28, &[36, 0, 0, 0]);
    let Objects { objects, scanlines } = objects(&game.machine);
    assert_eq!(
        objects[1],
        Object {
            index: 1,
            x: 12,
            y: 14,
            tile: 5,
            attributes: 0x20,
            width: 8,
            height: 8,
            visible: true
        }
    );
    assert!(!objects[10].visible);
    assert_eq!(scanlines, ScanlineSummary { peak_objects: 11, lines_over_limit: vec![20, 21] });
    assert_eq!(game.run(3).samples.iter().map(|sample| sample.values[2]).collect::<Vec<_>>(), [11]);
}

#[test]
fn the_tile_map_follows_the_scroll_and_the_window() {
    let mut game = Game::of(&[SPIN]);
    poke(&mut game, 0, 0xFF42, &[16, 248]);
    poke(&mut game, 0, 0xFF4A, &[136, 15]);
    poke(&mut game, 0, 0xFF40, &[0xF1]);
    poke(&mut game, 0, 0x9840, &[7]);
    poke(&mut game, 0, 0x9C00, &[9]);
    let map = tile_map(&game.machine);
    assert_eq!(
        (map.tiles[0][1], map.tiles[17][1], map.window, map.attributes),
        (7, 9, Some((8, 136)), None)
    );
}

#[test]
fn palettes_are_the_colours_on_the_screen() {
    let mut plain = Game::of(&[SPIN]);
    poke(&mut plain, 0, 0xFF47, &[0b00_01_10_11]);
    assert_eq!(palettes(&plain.machine).background, [["#000000", "#555555", "#AAAAAA", "#FFFFFF"]]);
    let mut colour = Game::demo(framestep_demo::HEALTHY, Model::Cgb);
    poke(&mut colour, 0, 0xFF6A, &[0x80 + 7 * 8 + 2, 31]);
    poke(&mut colour, 0, 0xFF6B, &[0]);
    assert_eq!(palettes(&colour.machine).objects[7][1], "#FF0000");
}

#[test]
fn memory_is_read_by_bank_or_flat_and_a_bad_range_is_explained() {
    let mut game = Game::demo(framestep_demo::HEALTHY, Model::Cgb);
    poke(&mut game, 3, 0xD001, &[0xAB]);
    let read = |region, bank, offset, length| {
        read_memory(&game.machine, region, bank, offset, length).map_err(|error| error.to_string())
    };
    assert_eq!(
        [read(Region::Wram, Some(3), 1, 1), read(Region::Wram, None, 0x3001, 1)],
        [Ok(vec![0xAB]), Ok(vec![0xAB])]
    );
    assert!(
        read(Region::Wram, Some(3), 4095, 2)
            .unwrap_err()
            .contains("bank 3 of wram, which has 4096 bytes")
    );
    assert!(read(Region::Vram, Some(2), 0, 1).unwrap_err().contains("last bank is 1"));
    assert!(read(Region::Oam, None, usize::MAX, 2).unwrap_err().contains("160 bytes"));
    assert_eq!(
        read_memory(&Game::of(&[]).machine, Region::CartridgeRam, None, 0, 1),
        Err(RangeError::NoRegion(Region::CartridgeRam))
    );
}

#[test]
fn the_quick_test_for_a_crowded_line_agrees_with_the_count() {
    let (mut game, mut random, mut crowded) = (Game::of(&[SPIN]), fastrand::Rng::with_seed(1), 0);
    game.run(2);
    for _ in 0..2000 {
        let (lowest, spread) = (random.u8(..), random.u8(1..120));
        let oam: Vec<_> = (0..160).map(|_| lowest.wrapping_add(random.u8(..spread))).collect();
        poke(&mut game, 0, 0xFF40, &[[0x93, 0x97, 0x91][random.usize(..3)]]);
        poke(&mut game, 0, 0xFE00, &oam);
        let counted = objects(&game.machine).scanlines.peak_objects > 10;
        assert_eq!(crate::video::ObjectLines::overflow(&game.machine), counted, "{oam:?}");
        crowded += u32::from(counted);
    }
    assert!((200..1800).contains(&crowded), "{crowded}");
}
