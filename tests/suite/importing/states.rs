use std::{collections::BTreeMap, sync::Arc};

use framestep_foreign::load_state;
use framestep_gameboy::{Machine, Rom};
use framestep_media::{Channels, Palette, RawFormat};

use super::*;

type Files = BTreeMap<String, Vec<u8>>;

/// What `tests/samples/make_pyboy.py` wrote with a release of each layout. Right is held.
fn samples() -> Files {
    let mut files = Files::new();
    edit_zip(include_bytes!("../../samples/pyboy.zip"), |members| files = members.clone());
    files
}

fn rom(bytes: &[u8]) -> Arc<Rom> {
    Arc::new(Rom::new(bytes.to_vec()).unwrap())
}

fn wram(machine: &Machine) -> Vec<u8> {
    (0xC000..0xE000).map(|address| machine.peek_mapped(address)).collect()
}

fn refusal(file: &[u8], game: &[u8]) -> String {
    load_state(file, &rom(game)).unwrap_err().to_string()
}

/// A state of a DMG with a BESS block, as its specification lays one out.
fn bess(machine: &Machine) -> Vec<u8> {
    let read = |start: u16, end: u16| (start..=end).map(|at| machine.peek_mapped(at)).collect();
    let (cpu, header) = (machine.registers(), machine.rom().bytes());
    let mut core = [&[1, 0, 1, 0], &b"GD  "[..], &cpu.pc.to_le_bytes()].concat();
    core.extend([cpu.f, cpu.a, cpu.c, cpu.b, cpu.e, cpu.d, cpu.l, cpu.h]);
    core.extend(cpu.sp.to_le_bytes());
    core.extend([1, machine.peek_mapped(0xFFFF), machine.halted().into(), 0]);
    core.extend::<Vec<u8>>(read(0xFF00, 0xFF7F));
    let mut file = b"an emulator's own state".to_vec();
    let (vram, oam, hram) = (read(0x8000, 0x9FFF), read(0xFE00, 0xFE9F), read(0xFF80, 0xFFFE));
    for buffer in [wram(machine), vram, vec![7; 0x2000], oam, hram, vec![], vec![]] {
        core.extend([buffer.len(), file.len()].map(|it| (it as u32).to_le_bytes()).concat());
        file.extend(buffer);
    }
    let (first, info) =
        (file.len() as u32, [&header[0x134..0x144], &header[0x14E..0x150]].concat());
    let blocks = [(b"INFO", info), (b"CORE", core), (b"MBC ", vec![0, 0, 0x0A]), (b"END ", vec![])];
    for (name, body) in blocks {
        file.extend([&name[..], &(body.len() as u32).to_le_bytes(), &body].concat());
    }
    [&file[..], &first.to_le_bytes(), b"BESS"].concat()
}

#[test]
fn a_state_of_each_pyboy_layout_has_its_ram_and_picture_and_plays_on() {
    let files = samples();
    let mut versions = Vec::new();
    for name in files.keys().filter_map(|name| name.strip_suffix(".state")) {
        let [state, ram, picture] =
            ["state", "wram", "rgb"].map(|it| &files[&format!("{name}.{it}")]);
        let game = rom(&files[&format!("{}.gb", &name[name.len() - 3..])]);

        let mut machine =
            load_state(state, &game).unwrap_or_else(|error| panic!("{name}: {error}"));

        assert!(wram(&machine) == *ram, "{name}");
        let format = RawFormat { channels: Channels::Rgb, downscale: 1, palette: Palette::PYBOY };
        assert!(format.pixels(machine.screen()) == *picture, "{name}");
        let before = machine.peek_mapped(0xC157);
        (0..10).for_each(|_| machine.run_plain_frame(true));
        assert_eq!(machine.peek_mapped(0xC157) - before, 15, "the player of {name} walks on");
        versions.push(state[0]);
    }
    assert_eq!(versions, [9, 10, 11, 12, 14, 15, 15, 17, 29].map(|it| [it; 2]).concat());
}

#[test]
fn a_state_with_a_bess_block_plays_on_as_its_machine_does() {
    let files = samples();
    let game = rom(&files["dmg.gb"]);
    let mut original = load_state(&files["2.8.1-dmg.state"], &game).unwrap();

    let mut loaded = load_state(&bess(&original), &game).unwrap();

    assert_eq!((loaded.registers(), loaded.peek_mapped(0xA000)), (original.registers(), 7));
    assert!(wram(&loaded) == wram(&original));
    for machine in [&mut original, &mut loaded] {
        machine.set_buttons(Default::default());
        (0..60).for_each(|_| machine.run_plain_frame(true));
    }
    assert_eq!(loaded.peek_mapped(0xC157), original.peek_mapped(0xC157));
    assert_ne!(loaded.screen().pixels[0], loaded.screen().pixels[143 * 160]);
}

#[test]
fn an_unknown_version_another_game_and_a_cut_file_are_named() {
    let files = samples();
    let (state, game) = (&files["2.8.1-dmg.state"], &files["dmg.gb"]);
    let block = bess(&load_state(state, &rom(game)).unwrap());
    let changed = |file: &[u8], at: usize, byte| [&file[..at], &[byte], &file[at + 1..]].concat();
    let same_cartridge = [&game[..0x150], &vec![0; game.len() - 0x150]].concat();

    for (file, game, words) in [
        (&changed(state, 0, 30)[..], &game[..], "version 30"),
        (&changed(state, 1, 1), game, "boot ROM"),
        (&state[..9000], game, "cut short"),
        (state, &changed(game, 0x149, 3), "another game"),
        (state, &same_cartridge, "another game"),
        (&block, &changed(game, 0x134, b'X'), "its title is \"RADISH RUN\""),
        (&block, &changed(game, 0x14E, 0), "another build"),
    ] {
        assert_mentions(&refusal(file, game), &[words]);
    }
}

#[test]
fn whatever_is_changed_in_a_state_it_is_refused_or_plays_and_saves() {
    let files = samples();
    let (dmg, cgb) = (rom(&files["dmg.gb"]), rom(&files["cgb.gb"]));
    let block = bess(&load_state(&files["2.8.1-dmg.state"], &dmg).unwrap());
    let (mut random, mut loads) = (fastrand::Rng::with_seed(1), 0);
    for (state, game) in
        [(&files["2.8.1-cgb.state"], &cgb), (&files["2.5.4-dmg.state"], &dmg), (&block, &dmg)]
    {
        // Around the registers, which lie between the large memories.
        let end = state.len();
        let places = [2..60, 8370..8430, 9100..9200, 17_300..18_000, end - 300..end - 4];
        for _ in 0..300 {
            let mut file = state.clone();
            for _ in 0..random.usize(1..12) {
                let place = places[random.usize(..places.len())].clone();
                file[random.usize(place)] = random.u8(..);
            }
            let Ok(mut machine) = load_state(&file, game) else { continue };
            Machine::from_snapshot(game.clone(), &machine.snapshot()).unwrap();
            (0..2).for_each(|_| machine.run_plain_frame(true));
            loads += 1;
        }
    }
    assert!((100..900).contains(&loads), "{loads}");
}

#[tokio::test]
async fn the_client_imports_a_pyboy_state_with_its_rom() {
    let (daemon, files) = (TestDaemon::start().await, samples());
    let owner = daemon.new_owner();
    let game = framestep_client::Rom::new(files["cgb.gb"].clone()).unwrap();

    let state = files["2.8.1-cgb.state"].clone();
    let imported = owner.import_checkpoint_with(state, &game).await.unwrap();

    assert_eq!((imported.frame, imported.rom_sha256), (0, game.sha256().to_string()));
    assert_eq!(owner.fork(&imported.checkpoint_id, 1).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_pyboy_state_starts_a_fork_a_scenario_and_a_task() {
    let (daemon, files) = (TestDaemon::start().await, samples());
    let cli = daemon.cli();
    cli.write("game.gb", &files["cgb.gb"]);
    cli.write("game.sym", "00:c157 player_x");
    cli.write("level.state", &files["2.8.1-cgb.state"]);
    let x = files["2.8.1-cgb.wram"][0x157];

    assert_mentions(&cli.fails(2, "checkpoint import level.state"), &["ROM"]);
    let checkpoint = cli.ok("checkpoint import level.state --rom game.gb");
    let fork = cli.ok(&format!("checkpoint fork {checkpoint} --symbols game.sym"));
    let step = cli.json(&format!("step {fork} right:10 --read player_x"));
    assert_eq!(step["variables"]["player_x"], x + 15);

    let expect = format!("{{ expect = {{ player_x = {x} }} }}");
    write_scenario(&cli, "rom = 'game.gb'\nstate = 'level.state'", &expect);
    assert_eq!(cli.json("test")["passed"], 1);

    let settings = "rom = 'game.gb'\ntask = [{ name = 't', budget = 99, score = 'player_x' }]
        start = [{ name = 's', checkpoint = 'level.state' }]";
    assert_eq!(evaluate(&cli, settings)["score"].as_f64(), Some((x + 15).into()));
}
