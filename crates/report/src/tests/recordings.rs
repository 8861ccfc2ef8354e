//! Reports on real recordings of the demo game.

use std::{collections::HashMap, sync::Arc};

use framestep_demo::{Build, HEALTHY, MOVED, SLOW, WINNING_ROUTE};
use framestep_gameboy::{Boot, EMULATION_REVISION, Rom};
use framestep_monitor::{ANALYSIS_VERSION, PlaytestConfig};
use framestep_recording::{Archive, Draft, Journal, Label, Part, Recorder};
use framestep_session::{
    Action, Command, Game, Origin, Session, Start, Step, SymbolSource, complete,
};
use framestep_types::{ContentHash, Tilt};

use super::*;

fn rom(build: Build) -> Option<Arc<Rom>> {
    Some(Arc::new(Rom::new(build.rom.into()).unwrap()))
}

fn step(inputs: Vec<Input>) -> Command {
    Command::Step(Box::new(Step::of(inputs)))
}

/// The winning route from the title screen, in steps of `step_frames`.
fn record(build: Build, symbol_files: &[&[u8]], step_frames: u64) -> Archive {
    let route = Input::parse_list(WINNING_ROUTE).unwrap();
    let steps = (0..Input::total_frames(&route))
        .step_by(step_frames as usize)
        .map(|at| step(Input::window(&route, at, step_frames)));
    record_commands(build, symbol_files, steps.collect())
}

fn record_commands(build: Build, symbol_files: &[&[u8]], commands: Vec<Command>) -> Archive {
    let symbols = symbol_files
        .iter()
        .map(|bytes| SymbolSource { name: "game".into(), sha256: ContentHash::of(bytes) });
    let start = Start {
        name: build.name.into(),
        rom: ContentHash::of(build.rom),
        title: "RADISH RUN".into(),
        model: Model::Dmg,
        symbols: symbols.collect(),
        emulation_revision: EMULATION_REVISION,
        analysis_version: ANALYSIS_VERSION,
        origin: Origin::State,
        playtest: PlaytestConfig::default(),
        clip_every: 4,
        partner: None,
    };
    let game = Game { rom: rom(build).unwrap(), symbols: Arc::default() };
    let run = |session: &Session, command| complete(session.execute(command, |_| None)).unwrap();
    let booted = Session::boot(&game, Boot::fresh(start.model), Vec::new()).unwrap();
    let mut session = run(&booted, step(Input::parse_list("none:120").unwrap())).session;

    let begin = Command::Playtest {
        config: Some(start.playtest.clone()),
        note: Action::Start(Box::new(start)),
    };
    let mut files: HashMap<_, _> = symbol_files
        .iter()
        .map(|&bytes| (Part::Symbols(ContentHash::of(bytes)), bytes.to_vec()))
        .collect();
    let (mut recorder, mut lines) = (Recorder::default(), Vec::new());
    for command in [begin].into_iter().chain(commands) {
        let mut effect = run(&session, command);
        let appended = recorder.append(complete(Draft::of(&mut effect)));
        lines.push(Ok(appended.text));
        files.extend(appended.files);
        session = effect.session;
    }
    Archive::new(Label::default(), Journal::parse(lines).unwrap(), files)
}

fn with_symbols(build: Build) -> Archive {
    record(build, &[build.noi, build.cdb], 3000)
}

fn report(archive: &Archive, rom: Option<Arc<Rom>>) -> Report {
    Report::of(archive, rom, &Options::default()).unwrap()
}

#[test]
fn the_healthy_build_has_no_findings() {
    let report = report(&with_symbols(HEALTHY), rom(HEALTHY));
    assert_eq!((report.frames.dropped, &report.findings), (0, &Vec::new()));
    assert_eq!(
        report.sections.iter().map(|it| &it.label).collect::<Vec<_>>(),
        ["meadow", "orchard", "brambles"]
    );
}

#[test]
fn a_reboot_is_an_intervention_and_a_tilt_is_not() {
    // The demo has no sensor, so its tilt is only noted.
    let tilt = Command::Note(Action::Tilt(Tilt { x: 500, y: 0 }));
    let archive = record_commands(HEALTHY, &[], vec![tilt, Command::Reboot]);
    assert_eq!(Playtest::read(archive.journal(), None).unwrap().run.interventions, 1);
}

#[test]
fn the_slow_build_is_caught_with_its_section_and_function() {
    let report = report(&with_symbols(SLOW), rom(SLOW));
    let title = |code| &report.findings.iter().find(|finding| finding.code == code).unwrap().title;
    assert!(
        title("slow_section").contains("orchard")
            && title("slow_function").starts_with("compute_wind_table")
    );
    assert!(report.spikes.iter().all(|spike| spike.cause.is_none()), "coins cause none of them");
    assert_eq!(report.findings[0].severity, Severity::Warning);
    assert!(report.markdown().contains("| compute_wind_table |"));
    assert_eq!(report.html().matches("data:image/png").count(), 24);
    // The profiler and the recording measured the same frames.
    for spike in report.spikes.iter().filter(|spike| spike.picture.is_some()) {
        let profiled = spike.functions[0].self_ms * 100.0 / spike.functions[0].self_percent;
        assert!((profiled - spike.total_ms).abs() < 0.2, "{profiled} {}", spike.total_ms);
    }
}

#[test]
fn a_game_with_no_symbols_has_its_slow_function_named_by_address() {
    let file = framestep_symbols::SymbolFile { name: "noi".into(), bytes: SLOW.noi.into() };
    let entry =
        framestep_symbols::Symbols::parse(&[file]).unwrap().location("compute_wind_table").unwrap();
    assert_eq!(report(&record(SLOW, &[], 3000), rom(SLOW)).functions[0].name, entry.to_string());
}

#[test]
fn without_the_rom_a_note_says_what_is_missing_and_another_rom_is_refused() {
    let archive = with_symbols(SLOW);
    let report = report(&archive, None);
    assert!(
        report.frames.dropped > 0
            && report.functions.is_empty()
            && report.notes[0].contains("needs the ROM")
    );
    assert!(Report::of(&archive, rom(HEALTHY), &Options::default()).is_err());
    let error =
        Report::of(&archive, None, &Options { branch: Some(3), target_fps: None }).unwrap_err();
    assert!(error.to_string().contains("no branch 3"));
}

#[test]
fn a_report_does_not_depend_on_how_the_play_was_cut_into_steps() {
    let [whole, cut] =
        [3000, 3].map(|frames| report(&record(SLOW, &[SLOW.noi], frames), rom(SLOW)));
    assert!(whole.json() == cut.json() && whole.html() == cut.html());
}

#[test]
fn the_same_route_on_a_slower_build_regresses_and_names_the_section() {
    let compare = |after| {
        Comparison::of(
            &with_symbols(HEALTHY),
            &with_symbols(after),
            rom(after),
            &Options::default(),
        )
        .unwrap()
    };
    let slow = compare(SLOW);
    let regressed: Vec<_> = slow
        .sections
        .iter()
        .filter(|it| it.verdict == Verdict::Regressed)
        .map(|it| &it.label)
        .collect();
    assert_eq!(regressed, ["orchard"]);
    assert!(
        slow.regressed()
            && slow.warnings.is_empty()
            && slow.markdown().contains("compute_wind_table")
    );
    assert_eq!(compare(MOVED).verdict, Verdict::Unchanged);
}

#[test]
fn the_json_has_the_documented_keys() {
    let parse = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();
    let stalled = || playtest(&[(9, 4.0), (1, 200.0)]).report();
    let cases = [
        (
            parse(stalled().json()),
            "findings/0/severity findings/0/code findings/0/title findings/0/look_at frames/count frames/dropped frames/p50_ms \
             frames/p95_ms frames/p99_ms frames/max_ms frames/one_percent_low_fps frames/point_one_percent_low_fps stalls/0/frame \
             stalls/0/frames spikes counters sections/0/label sections/0/visit events input errors",
        ),
        (
            parse(Comparison::between(stalled(), stalled()).json()),
            "verdict warnings metrics/0/name metrics/0/before metrics/0/after metrics/0/verdict sections/0/verdict",
        ),
    ];
    for (json, keys) in cases {
        keys.split(' ')
            .for_each(|key| assert!(json.pointer(&format!("/{key}")).is_some(), "{key}"));
    }
}
