use std::sync::Arc;

use framestep_gameboy::{Boot, Footprints, Machine, NoProbe, Rom, SoundSink, Use, link_frame};
use framestep_monitor::{
    FrameEnd, Monitor, MonitorConfig, Observations, PlaytestConfig, Profiler, objects,
};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::{Buttons, Digest, Input, Model};

use crate::*;

const MODELS: [Model; 2] = [Model::Cgb, Model::Dmg];
const TITLE: u16 = 0;
const PLAY: u16 = 1;
const CLEAR: u16 = 3;
const GAME_OVER: u16 = 4;

struct Game {
    machine: Machine,
    monitor: Monitor,
    seen: Observations,
    screens: Vec<Digest>,
    may_crash: bool,
}

impl Game {
    /// After the default 120 frames.
    fn boot(build: Build, boot: Boot<'_>) -> Self {
        let files = [build.noi, build.cdb]
            .map(|bytes| SymbolFile { name: build.name.into(), bytes: bytes.into() });
        let config =
            MonitorConfig { playtest: Some(PlaytestConfig::default()), ..Default::default() };
        let monitor = Monitor::new(Arc::new(Symbols::parse(&files).unwrap()), &config).unwrap();
        let machine = Machine::new(Arc::new(Rom::new(build.rom.into()).unwrap()), boot).unwrap();
        Self {
            machine,
            monitor,
            seen: Observations::default(),
            screens: Vec::new(),
            may_crash: [BUGS, SECRETS].contains(&build),
        }
        .play("none:120")
    }

    fn new(build: Build, model: Model) -> Self {
        Self::boot(build, Boot::fresh(model))
    }

    fn play(mut self, route: &str) -> Self {
        for input in Input::parse_list(route).unwrap() {
            self.machine.set_buttons(input.buttons);
            for _ in 0..input.frames {
                let frame = self.screens.len() as u64 + 1;
                self.monitor.run_frame(&mut self.machine, frame, true, &mut [], &mut self.seen);
                self.screens.push(self.machine.screen().digest());
                assert!(
                    objects(&self.machine).scanlines.peak_objects <= 10 || self.may_crash,
                    "too many objects at frame {frame}"
                );
            }
        }
        self
    }

    fn address(&self, name: &str) -> u16 {
        self.monitor.symbols().location(name).unwrap().address
    }

    fn byte(&self, name: &str) -> u16 {
        self.machine.peek_mapped(self.address(name)).into()
    }

    fn word(&self, name: &str) -> u16 {
        self.byte(name) | u16::from(self.machine.peek_mapped(self.address(name) + 1)) << 8
    }

    /// The events but for coins and the start, as the game wrote them.
    fn story(&self) -> Vec<String> {
        let events =
            self.seen.events.iter().filter(|event| !["coin", "start"].contains(&&*event.name));
        events.map(|event| format!("{} {}", event.name, event.text).trim().into()).collect()
    }

    fn dropped_frames(&self) -> Vec<u64> {
        let frames = (1..).zip(&self.seen.load);
        frames.filter(|(_, load)| load.end() == FrameEnd::Dropped).map(|(frame, _)| frame).collect()
    }
}

#[test]
fn start_a_and_right_each_leave_the_title() {
    for (model, button) in MODELS.into_iter().cycle().zip(["start", "a", "right"]) {
        let title = Game::new(HEALTHY, model).play("b:5");
        assert_eq!((title.byte("scene"), title.byte("lives")), (TITLE, 3));
        assert_eq!(title.play(&format!("{button}:1")).byte("scene"), PLAY);
    }
}

#[test]
fn the_winning_route_wins_on_every_build_and_model() {
    for (build, model) in BUILDS.into_iter().flat_map(|build| MODELS.map(|model| (build, model))) {
        let game = Game::new(build, model).play(WINNING_ROUTE);
        let story = [
            "mark meadow",
            "mark orchard",
            "mark brambles",
            "goal score=350 coins=25 lives=3",
            "pass",
        ];
        assert_eq!(game.story(), story, "{build:?} on {model}");
        assert_eq!((game.byte("scene"), game.word("score")), (CLEAR, 350));
        assert_eq!(game.seen.events.iter().filter(|event| event.name == "coin").count(), 25);
        assert_eq!(game.seen.errors, []);
    }
}

#[test]
fn the_losing_route_meets_the_thorns_and_three_deaths_end_the_game() {
    let game = Game::new(HEALTHY, Model::Cgb).play(LOSING_ROUTE);
    assert_eq!(game.story(), ["mark meadow", "death cause=thorns x=193 lives=2"]);
    let game = game.play("right:450");
    assert_eq!(
        (game.byte("scene"), game.story().pop().unwrap()),
        (GAME_OVER, "game_over score=30".into())
    );
}

#[test]
fn the_healthy_build_drops_no_frame_in_any_scene() {
    for model in MODELS {
        let mut game =
            Game::new(HEALTHY, model).play(WINNING_ROUTE).play("none:200 start:1 none:200");
        assert_eq!((game.byte("scene"), game.word("score")), (TITLE, 0));
        // Then buttons at random, mostly to the right.
        for step in 0..400_u32 {
            let bits = (step.wrapping_mul(0x9E37_79B1) >> 24) as u8;
            let direction = if step % 8 == 0 { 0x20 } else { 0x10 };
            game = game.play(&format!(
                "{}:{}",
                Buttons::from_bits(bits & 0x09 | direction),
                bits / 16 + 4
            ));
        }
        assert!(game.story().iter().any(|line| line.starts_with("game_over")));
        assert_eq!((game.dropped_frames(), game.seen.errors), (vec![], vec![]));
    }
}

#[test]
fn the_slow_build_drops_frames_in_the_orchard_alone() {
    let game = Game::new(SLOW, Model::Cgb).play(WINNING_ROUTE);
    let mark = |label| game.seen.events.iter().find(|event| event.text == label).unwrap().frame;
    let dropped = game.dropped_frames();
    assert!(dropped.len() > 50, "{dropped:?}");
    assert!(dropped.iter().all(|frame| (mark("orchard")..mark("brambles")).contains(frame)));

    let route = Input::window(&Input::parse_list(WINNING_ROUTE).unwrap(), 0, mark("orchard") - 120);
    let mut game =
        route.iter().fold(Game::new(SLOW, Model::Cgb), |game, input| game.play(&input.to_string()));
    let mut profiler = Profiler::new(game.monitor.symbols().clone());
    (0..20).for_each(|_| profiler.run_frame(&mut game.machine));
    assert_eq!(profiler.functions()[0].name.trim_start_matches('_'), "compute_wind_table");
}

#[test]
fn the_moved_build_shows_the_same_frames_from_other_addresses() {
    for model in MODELS {
        let [healthy, moved] =
            [HEALTHY, MOVED].map(|build| Game::new(build, model).play(WINNING_ROUTE));
        assert!(healthy.screens == moved.screens && healthy.seen.events == moved.seen.events);
        for name in ["score", "coins", "lives", "scene", "player_x", "player_y", "seed"] {
            assert_ne!(healthy.address(name), moved.address(name), "{name}");
            assert_eq!(moved.machine.peek_mapped(healthy.address(name)), 0, "{name}");
        }
    }
}

#[test]
fn time_on_the_title_changes_the_leaves_and_not_the_score() {
    let [early, late] =
        ["", "none:256"].map(|wait| Game::new(HEALTHY, Model::Cgb).play(wait).play(WINNING_ROUTE));
    assert_ne!(early.word("leaves"), late.word("leaves"));
    assert_eq!(early.story(), late.story());
}

#[test]
fn the_best_score_survives_in_battery_ram() {
    let mut save =
        Game::new(HEALTHY, Model::Dmg).play(LOSING_ROUTE).machine.battery_save().unwrap();
    let best = |save: &[u8]| {
        Game::boot(MOVED, Boot { save: Some(save), ..Boot::fresh(Model::Cgb) }).word("best_score")
    };
    assert_eq!(best(&save), 30);
    save[2] ^= 1;
    assert_eq!(best(&save), 0);
}

#[test]
fn the_title_is_quiet_and_play_is_not() {
    let loudness = |route| {
        let (mut game, mut sink) = (Game::new(HEALTHY, Model::Cgb).play(route), SoundSink::new());
        (0..12).for_each(|_| game.machine.run_frame_with_sound(false, &mut sink));
        sink.samples().iter().map(|[left, _]| left.unsigned_abs()).max().unwrap()
    };
    assert!(loudness("") < 100 && loudness("start:1 a:1") > 2000);
}

#[test]
fn the_bugs_build_plays_well_until_one_is_picked() {
    let game = Game::new(BUGS, Model::Cgb).play(WINNING_ROUTE);
    assert_eq!((game.word("score"), game.seen.errors), (350, vec![]));
    let mended = Game::new(BUGS_FIXED, Model::Cgb).play(&bugs::LOCAL_OVERRUN.route());
    assert_eq!((mended.story(), mended.seen.errors), (vec!["survived".into()], vec![]));
}

#[test]
fn every_planted_crash_and_hang_stops_the_game() {
    for case in bugs::PLANTED.iter().chain(bugs::INNOCENT) {
        let game = Game::new(BUGS, Model::Cgb).play(&case.route());
        let survives = match case.kind {
            "" => !case.name.ends_with("ending"),
            kind => kind == "read_before_write",
        };
        assert_eq!(game.story().contains(&"survived".into()), survives, "{}", case.name);
        let crashes = !["", "read_before_write", "hang", "assert"].contains(&case.kind);
        assert!(!crashes || !game.seen.errors.is_empty(), "{}", case.name);
    }
}

#[test]
fn every_marked_line_is_in_its_faulty_function() {
    let game = Game::new(BUGS, Model::Cgb);
    let symbols = game.monitor.symbols();
    for case in bugs::PLANTED {
        let (file, lines) = case.marked_lines().expect(case.name);
        for line in lines {
            let place = format!("{file}:{line}");
            let at = symbols.location(&place).unwrap();
            assert_eq!(symbols.function_at(at), Some(case.function), "{place}");
            assert_eq!(symbols.line_at(at).unwrap().to_string(), place);
        }
    }
}

#[test]
fn the_secrets_build_plays_well_past_its_secrets() {
    let menus = "start:2 none:2 start:2 b:2 start:2 select:2 down:2 a:2 down:2 a:2 b:2 \
        right:24 up:2 none:2 start:2 none:2";
    for model in MODELS {
        let winner = Game::new(SECRETS, model).play(WINNING_ROUTE);
        assert_eq!(winner.word("score"), 350);
        let loser = Game::new(SECRETS, model).play(menus).play("right:600");
        assert_eq!(loser.byte("scene"), GAME_OVER);
        for game in [winner, loser] {
            assert_eq!((game.dropped_frames(), game.seen.errors), (vec![], vec![]));
        }
    }
}

#[test]
fn a_secret_crash_or_hang_stops_the_game_and_no_other_secret_does() {
    for secret in secrets::PLANTED {
        let game = Game::new(SECRETS, Model::Dmg).play(&secret.route()).play("none:10");
        let before = game.word("game_frame");
        let game = game.play("none:8");
        let goes_on = (4..=8).contains(&game.word("game_frame").wrapping_sub(before));
        assert_eq!(goes_on, !secret.stops_the_game(), "{}", secret.name);
        assert!(!goes_on || game.seen.errors.is_empty(), "{}", secret.name);
    }
}

#[test]
fn the_secrets_that_are_no_crash_show_as_their_kinds_say() {
    let after = |secret: secrets::Secret| Game::new(SECRETS, Model::Cgb).play(&secret.route());
    assert_eq!(after(secrets::LAST_LIFE_SOLD).story().pop().unwrap(), "fail playing with no lives");
    assert_eq!(after(secrets::SIXTH_LIFE).byte("lives"), 6);
    assert!(after(secrets::WINDY_PLANKS).dropped_frames().len() >= 10);

    let place = |game: &Game| ["player_x", "player_y", "mode"].map(|name| game.byte(name));
    let mut game = after(secrets::STUCK_IN_TREE);
    let stuck = place(&game);
    for bits in 0..=255 {
        game = game.play(&format!("{}:1 none:1", Buttons::from_bits(bits)));
        assert_eq!((place(&game), game.byte("scene")), (stuck, PLAY));
    }
}

#[test]
fn the_cheat_code_runs_no_new_code_on_the_way() {
    let mut game = Game::new(SECRETS, Model::Cgb).play("start:2 none:2 start:2");
    let mut footprints = Footprints::new(&Rom::new(SECRETS.rom.into()).unwrap(), 0..0);
    let mut instructions_after = |game: &mut Game, route: &str| {
        for input in Input::parse_list(route).unwrap() {
            game.machine.set_buttons(input.buttons);
            for _ in 0..input.frames {
                game.machine.run_covered_frame(false, &mut NoProbe, &mut footprints);
            }
        }
        footprints.count(Use::Code)
    };
    let known = instructions_after(&mut game, "up:2 b:2 none:300");
    let eleven = "up:2 none:2 up:2 down:2 none:2 down:2 left:2 right:2 left:2 right:2 b:2 a:2 \
        select:2 none:2";
    assert_eq!(instructions_after(&mut game, eleven), known);
    assert_eq!(game.byte("cheat_presses"), 11);
    assert_eq!(game.play("b:2 none:2").byte("cheat_presses"), 0);
}

/// Plays a route on each of two linked consoles, for as long as the longer takes and a little more.
fn duel(models: [Model; 2], routes: [&str; 2]) -> [Game; 2] {
    let mut games = models.map(|model| Game::new(DUEL, model));
    let held = routes.map(|route| {
        let inputs = Input::parse_list(route).unwrap().into_iter();
        inputs.flat_map(|input| vec![input.buttons; input.frames as usize]).collect::<Vec<_>>()
    });
    for frame in 0..held[0].len().max(held[1].len()) + 10 {
        let held = held.each_ref().map(|route| route.get(frame).copied().unwrap_or_default());
        let frames = link_frame(games.each_mut().map(|game| &mut game.machine), held).unwrap();
        for (game, frames) in games.iter_mut().zip([1, frames]) {
            for _ in 0..frames {
                let frame = game.seen.load.len() as u64 + 1;
                game.monitor.run_frame(&mut game.machine, frame, true, &mut [], &mut game.seen);
            }
        }
    }
    games
}

#[test]
fn a_duel_begins_with_start_on_one_console_and_only_then() {
    for (routes, scene) in
        [(["start:2", "none:2"], PLAY), (["none:2", "start:2"], PLAY), (["start:2"; 2], TITLE)]
    {
        let games = duel([Model::Cgb; 2], routes);
        assert_eq!(games.map(|game| game.byte("scene")), [scene; 2], "{routes:?}");
    }
    assert_eq!(Game::new(DUEL, Model::Dmg).play("start:2 none:9").byte("scene"), TITLE);
}

#[test]
fn the_first_at_the_flag_wins_a_duel_and_each_coin_holds_up_the_rival() {
    for models in [[Model::Cgb, Model::Dmg], [Model::Dmg, Model::Cgb]] {
        let [winner, loser] = duel(models, [WINNING_ROUTE, "none:1"]);
        assert_eq!([winner.byte("result"), loser.byte("result")], [1, 2]);
        assert_eq!(loser.story().pop().unwrap(), "lost x=40");
        assert_eq!(loser.byte("rival_coins"), winner.byte("coins"));
        assert_eq!((winner.word("rival_x"), loser.word("rival_x")), (40, 1520));
        assert_eq!((winner.dropped_frames(), &winner.seen.errors), (vec![], &vec![]));

        let [taker, late] = duel(models, ["start:2 right:60", "none:22 right:40"]);
        let [_, alone] = duel(models, ["start:2 none:60", "none:22 right:40"]);
        assert!(taker.byte("coins") > 0 && late.word("player_x") + 15 <= alone.word("player_x"));
    }
}
