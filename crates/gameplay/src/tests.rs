//! Plays Errand, in both of its layouts, and describes the demo and some tiles of our own.

use std::sync::Arc;

use framestep_api::v1::{self, ActStop, plan_act_request::Act};
use framestep_demo::{Build, ERRANDS, HEALTHY};
use framestep_gameboy::{Boot, Rom};
use framestep_monitor::{Event, WatchSpec};
use framestep_session::{Command, Game, Session, Step, complete};
use framestep_symbols::{Expression, SymbolFile, Symbols};
use framestep_types::{Input, Location, Model};

use crate::{ActError, Sight, describe, plan_act};

struct Player {
    session: Session,
    events: Vec<Event>,
}

impl Player {
    fn new(rom: &[u8], symbols: &[&[u8]], listens: bool) -> Self {
        let file = |&bytes: &&[u8]| SymbolFile { name: "test".into(), bytes: bytes.into() };
        let symbols = Symbols::parse(&Vec::from_iter(symbols.iter().map(file))).unwrap();
        let mut watches = Vec::new();
        if listens {
            WatchSpec::listen(&mut watches, &symbols);
        }
        let game = Game { rom: Arc::new(Rom::new(rom.into()).unwrap()), symbols: symbols.into() };
        let session = Session::boot(&game, Boot::fresh(Model::Dmg), watches).unwrap();
        Self { session, events: Vec::new() }
    }

    fn at_title(build: Build) -> Self {
        let mut player = Self::new(build.rom, &[build.noi], true);
        player.play("none:60");
        player
    }

    fn in_yard(build: Build) -> Self {
        let mut player = Self::at_title(build);
        player.play("start:2");
        player.choose("new game");
        player.read();
        player
    }

    fn run(&mut self, command: Command) -> u64 {
        let effect = complete(self.session.execute(command, |_| None)).unwrap();
        self.session = effect.session;
        self.events.extend(effect.receipt.events);
        effect.receipt.advanced
    }

    fn play(&mut self, inputs: &str) {
        self.run(Command::Step(Step::of(Input::parse_list(inputs).unwrap()).into()));
    }

    /// Gives whether the condition came to hold.
    fn wait(&mut self, condition: &str) -> bool {
        let until = Some(Expression::parse(condition, self.session.symbols()).unwrap());
        let step = Step { until, ..Step::of(Input::parse_list("none:600").unwrap()) };
        self.run(Command::Step(step.into())) < 600
    }

    fn act_within(&mut self, act: Act, max_frames: u32) -> v1::PlanActResponse {
        let request = v1::PlanActRequest { act: Some(act), max_frames, ..Default::default() };
        let plan = complete(plan_act(&self.session, &request)).unwrap();
        let inputs = plan.inputs.iter().map(|input| input.try_into().unwrap()).collect();
        self.run(Command::Step(Step::of(inputs).into()));
        assert!(self.session.machine().buttons().is_empty() || plan.inputs.is_empty());
        plan
    }

    fn walk(&mut self, target: &str) -> v1::PlanActResponse {
        self.act_within(Act::WalkTo(target.into()), 0)
    }

    fn talk(&mut self, target: &str) -> v1::PlanActResponse {
        self.act_within(Act::TalkTo(target.into()), 0)
    }

    fn choose(&mut self, item: &str) -> v1::PlanActResponse {
        self.act_within(Act::Choose(item.into()), 0)
    }

    fn read(&mut self) -> v1::PlanActResponse {
        self.act_within(Act::Read(true), 0)
    }

    fn see(&self, sight: Sight, whole_map: bool) -> v1::Description {
        let options = v1::DescribeOptions { whole_map };
        describe(self.session.machine(), self.session.symbols(), options, sight)
    }

    fn describe(&self) -> v1::Description {
        self.see(Sight::Memory, false)
    }

    fn tile(&self) -> (i32, i32) {
        self.describe().player.map(|player| (player.x, player.y)).unwrap()
    }
}

#[track_caller]
fn ends(plan: v1::PlanActResponse, succeeded: bool, stop: ActStop) -> v1::PlanActResponse {
    assert_eq!((plan.succeeded, plan.stop()), (succeeded, stop), "{}", plan.sentence);
    plan
}

#[test]
fn a_title_says_which_button_it_waits_for_and_a_menu_has_its_choices_and_cursor() {
    for build in ERRANDS {
        let mut player = Player::at_title(build);
        let title = player.describe();
        assert_eq!((&*title.scene, &*title.scene_type), ("scene_title", "logo"));
        assert_eq!(title.waits_for, [v1::Button::Start as i32]);
        assert_eq!((title.has_control, title.player, title.menu), (Some(false), None, None));

        player.play("start:2 none:90 down:2 none:2 right:2 none:2");
        let choices = ["Options", "Credits", "New game", "Old game"].map(String::from).into();
        let open = player.describe();
        assert_eq!((open.menu, &*open.text), (Some(v1::Menu { choices, cursor: 3 }), ""));
    }
}

#[test]
fn a_dialogue_is_told_while_it_is_in_view_and_says_when_it_waits() {
    for build in ERRANDS {
        let mut player = Player::at_title(build);
        player.play("start:2");
        player.choose("#3");
        let first = player.describe();
        assert_eq!((&*first.text, first.typing), ("The radishes\nare gone!", false));
        assert_eq!(first.waits_for, [v1::Button::A as i32]);

        player.play("a:1 none:8");
        let (typing, seen) = (player.describe(), player.see(Sight::Screen, false));
        assert_eq!((&*typing.text, typing.typing), ("Ask at the café. Quickly.", true));
        assert!(typing.waits_for.is_empty() && seen.typing);
        assert!(seen.text.starts_with("Ask") && !seen.text.contains("café"), "{}", seen.text);

        player.play("none:60");
        assert_eq!(player.see(Sight::Screen, false).text, "Ask at the café.");
        assert_eq!(player.describe().waits_for, [v1::Button::A as i32]);

        player.play("a:1 none:60 a:1");
        assert!(player.wait("has_control()"));
        assert_eq!(player.describe().text, "");
    }
}

#[test]
fn a_scene_has_its_actors_triggers_and_map() {
    for build in ERRANDS {
        let player = Player::in_yard(build);
        let yard = player.describe();
        let [gardener, badge] = &yard.actors[..] else { panic!("{:?}", yard.actors) };
        assert_eq!((&*gardener.name, gardener.x, gardener.y), ("actor_gardener", 8, 5));
        assert_eq!((gardener.facing(), gardener.solid), (v1::Button::Left, true));
        assert_eq!((badge.id, badge.pinned, badge.solid, &*badge.mark), (3, true, false, ""));
        let door = &yard.triggers[1];
        assert_eq!(
            (&*door.name, door.x, door.y, door.width, door.height),
            ("trigger_door", 20, 8, 2, 1)
        );
        assert_eq!(
            (&door.leads_to[..], yard.triggers[0].leads_to.len()),
            (&["scene_house".to_string()][..], 0)
        );

        let map = yard.map.unwrap();
        assert_eq!((map.scene_width, map.scene_height, map.rows.len()), (24, 18, 18));
        assert_eq!([&map.rows[5], &map.rows[9]], ["#.......aa..#.......", "#.@@.0......#......."]);
        assert_eq!(
            player.see(Sight::Memory, true).map.unwrap().rows[8],
            "#....0......#.......11.#"
        );
    }
}

#[test]
fn the_same_acts_finish_the_game_wherever_its_wall_has_moved() {
    for build in ERRANDS {
        let mut player = Player::at_title(build);
        ends(player.read(), true, ActStop::Button);
        player.play("start:2");
        ends(player.choose("New"), true, ActStop::Dialogue);
        let intro = ends(player.read(), true, ActStop::Control);
        assert_eq!(intro.said, ["The radishes are gone!", "Ask at the café. Quickly."]);

        assert_eq!(ends(player.walk("house"), false, ActStop::Dialogue).said, ["It is locked."]);
        player.read();
        ends(player.talk("gardener"), true, ActStop::Menu);
        assert_eq!(player.describe().text, "Take my key?");
        ends(player.choose("yes"), true, ActStop::Dialogue);
        player.read();
        ends(player.walk("door"), true, ActStop::Control);

        let stopped = ends(player.walk("scene_cliff"), false, ActStop::Dialogue);
        assert_eq!(stopped.said, ["The floor creaks."]);
        player.read();
        ends(player.walk("scene_cliff"), true, ActStop::Control);
        assert_eq!(
            ends(player.walk("radishes"), true, ActStop::Dialogue).said,
            ["You found them!"]
        );

        let scenes = player.events.iter().filter(|event| event.name == "scene_changed");
        let scenes = Vec::from_iter(scenes.map(|event| event.data["to"].as_str().unwrap()));
        assert_eq!(scenes, ["scene_title", "scene_yard", "scene_house", "scene_cliff"]);
        // The way to the door went round the puddle.
        assert!(player.events.iter().all(|event| event.text != "Splash!"));
        assert_eq!(player.events.iter().filter(|event| event.name == "said").count(), 8);
    }
}

#[test]
fn a_walk_ends_on_its_tile_or_beside_its_actor() {
    for build in ERRANDS {
        let mut player = Player::in_yard(build);
        for tile @ (x, y) in [(7, 9), (1, 1), (21, 16), (10, 5), (10, 5)] {
            ends(player.walk(&format!("{x}, {y}")), true, ActStop::Control);
            assert_eq!(player.tile(), tile);
        }
        // The player is two tiles wide, so this one can only be covered.
        ends(player.walk("11,12"), true, ActStop::Control);
        assert_eq!(player.tile(), (10, 12));

        ends(player.walk("actor 1"), true, ActStop::Control);
        player.play("a:2 none:30");
        assert_eq!(player.events.last().unwrap().text, "Take my key? Yes No");
    }
}

#[test]
fn an_act_that_cannot_be_done_says_why_and_presses_nothing() {
    let mut player = Player::in_yard(ERRANDS[0]);
    let before = *player.session.digests();
    for (plan, stop, words) in [
        (player.walk("12,3"), ActStop::NoWay, "nearest tile"),
        (player.walk("250,250"), ActStop::NotFound, "has 24x18 tiles"),
        (player.walk("cellar"), ActStop::NotFound, "trigger 1 (trigger_door)"),
        (player.walk("trigger"), ActStop::NotFound, "could be"),
        (player.talk("door"), ActStop::NotFound, "no actor"),
        (player.act_within(Act::WalkTo("door".into()), 100), ActStop::NoWay, "within 100 frames"),
    ] {
        assert!(ends(plan.clone(), false, stop).inputs.is_empty());
        assert!(plan.sentence.contains(words), "{}", plan.sentence);
    }
    assert_eq!(*player.session.digests(), before);

    ends(player.choose("Yes"), false, ActStop::Control);
    player.talk("gardener");
    ends(player.walk("door"), false, ActStop::Menu);
    assert!(
        ends(player.choose("Maybe"), false, ActStop::NotFound)
            .sentence
            .contains(r#"["Yes", "No"]"#)
    );
    player.choose("Yes");
    let cut = ends(player.act_within(Act::Read(true), 3), false, ActStop::FrameLimit);
    assert_eq!(cut.inputs.iter().map(|input| input.frames).sum::<u32>(), 3);

    let request = v1::PlanActRequest { act: Some(Act::Read(true)), ..Default::default() };
    let demo = Player::new(HEALTHY.rom, &[HEALTHY.noi], true).session;
    assert_eq!(complete(plan_act(&demo, &request)), Err(ActError::NoSymbols));
}

#[test]
fn listening_and_describing_change_no_digest_and_said_needs_no_listener() {
    let build = ERRANDS[1];
    let [mut loud, mut quiet] = [true, false].map(|it| Player::new(build.rom, &[build.noi], it));
    for player in [&mut loud, &mut quiet] {
        player.play("none:60 start:2 none:90 right:2 none:2 a:1");
        assert!(player.wait(r#"said("radishes are")"#));
        assert!(!player.wait(r#"said("radishes") || has_control()"#));
    }
    loud.describe();
    assert_eq!(loud.session.digests(), quiet.session.digests());
    assert_eq!((loud.events.len(), quiet.events.len()), (4, 0));
}

#[test]
fn a_player_is_told_only_what_is_on_the_screen() {
    let player = Player::in_yard(ERRANDS[0]);
    let seen = player.see(Sight::Screen, true);
    assert_eq!((&*seen.scene, seen.has_control, &seen.player), ("", None, &None));
    assert!(seen.triggers.is_empty() && seen.actors.iter().all(|actor| actor.name.is_empty()));
    let sprite = v1::Sprite { x: 64, y: 40, width: 16, height: 8, tile: 1 };
    assert_eq!((seen.actors.len(), seen.actors[1].sprite), (2, Some(sprite)));
    assert_eq!(seen.map.unwrap().rows[5], "01......................01..............");

    let nothing = player.see(Sight::Nothing, false);
    assert_eq!(nothing, v1::Description { unknown: nothing.unknown.clone(), ..Default::default() });
}

/// It only spins, so a test may write VRAM as it likes.
fn still_screen(font: &[u8], symbols: &[&[u8]], pokes: &[(u16, &[u8])]) -> Player {
    let mut rom = vec![0; 0x8000];
    rom[0x100..0x102].copy_from_slice(&[0x18, 0xFE]);
    rom[0x1000..][..font.len()].copy_from_slice(font);
    let mut player = Player::new(&rom, symbols, false);
    for &(address, bytes) in [(0x8000, &[0; 0x2000][..])].iter().chain(pokes) {
        player.run(Command::Poke { at: Location { bank: 0, address }, bytes: bytes.into() });
    }
    player.play("none:2");
    player
}

#[test]
fn tiles_are_spelled_through_a_character_map() {
    let pokes: [(u16, &[u8]); 3] =
        [(0x8800, &[0x3C; 48]), (0x9821, &[0x80, 0x81, 0x7F, 0x7F, 0x82]), (0x9860, &[0x81, 0x50])];
    let source = "\u{FEFF}; Letters\r\nNEWCHARMAP main\r\n  CHARMAP \"H\", $80 ; a\r\n\tcharmap \"i\",129\r\n\
        charmap \"\\\"\", %10000010\r\ncharmap \"<END>\", $50\r\ncharmap \"x\", $80";
    for charmap in [source, "/50=[end]\n7F= \n80=H\n81=i\n8081=Hi\n82=\""] {
        assert_eq!(still_screen(&[], &[charmap.as_bytes()], &pokes).describe().text, "Hi \"\ni");
    }
    let undrawn = [pokes[0], (0x9800, &[0x80, 0x7F, 0x7F, 0x7F, 0x90])];
    assert_eq!(still_screen(&[], &[b"80=H\n90=i"], &undrawn).describe().text, "H");
    let unread = still_screen(&[], &[], &pokes).describe();
    assert!(unread.text.is_empty() && unread.unknown.iter().any(|it| it.starts_with("text:")));
    assert!(unread.map.unwrap().rows[1].starts_with("..80817F7F82.."));
}

#[test]
fn a_font_in_gbdk_s_format_is_read_by_its_shapes_wherever_it_is_loaded() {
    let glyph = |code: u8| if code == b' ' { [0; 8] } else { [0, 0, 0, code, 0x18, code, 0x42, 0] };
    let table = (0..128u8).map(|code| code.saturating_sub(b' '));
    let font = Vec::from_iter([5, 96].into_iter().chain(table).chain((b' '..128).flat_map(glyph)));
    let black = glyph(b'O').map(|row| [row, row]);
    let on_grey = glyph(b'k').map(|row| [0xFF, !row]);
    let pokes: [(u16, &[u8]); 3] =
        [(0x8500, black.as_flattened()), (0x8070, on_grey.as_flattened()), (0x9843, &[0x50, 0x07])];
    assert_eq!(still_screen(&font, &[], &pokes).describe().text, "Ok");

    let picture_map = Vec::from_iter((0..=255).chain([0; 1024]));
    let both = [&picture_map[..], &font].concat();
    assert_eq!(still_screen(&both, &[], &pokes).describe().text, "Ok");
    let unread = still_screen(&picture_map, &[], &pokes).describe();
    assert!(unread.text.is_empty() && unread.unknown.iter().any(|it| it.starts_with("text:")));
}

#[test]
fn a_blank_screen_gives_nothing_away_and_tiles_that_look_alike_are_one() {
    let pokes: [(u16, &[u8]); 3] = [(0x8010, &[0x3C; 32]), (0x9800, &[1, 2]), (0xFF47, &[0])];
    assert_eq!(still_screen(&[], &[], &pokes).see(Sight::Screen, false).map, None);
    let player = still_screen(&[], &[], &pokes[..2]);
    let first_tiles = |sight| player.see(sight, false).map.unwrap().rows[0][..4].to_string();
    assert_eq!([Sight::Memory, Sight::Screen].map(first_tiles), ["0102", "0101"]);
}
