//! Owners play while the daemon is killed at random and their connections are cut. Afterwards what
//! each was told must be what its recording holds, and what a bare machine does with the same commands.
//! Sessions sleep in the store whenever their owners pause, one is linked, and another owner runs jobs.
//!
//! `FRAMESTEP_KILLS` and `FRAMESTEP_SEED` lengthen and vary the run. `tests/faults/power-cuts` runs it
//! on a disk that loses whatever was not flushed, through `FRAMESTEP_DISK_HOOK`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use framestep_client::{Explore, env};
use framestep_gameboy::{Machine, Rom};
use framestep_recording::Verdict;
use framestep_types::{Buttons, Location};

use crate::support::*;

const OWNERS: u64 = 4;
const CONFIG: &str =
    "sleep_after = '1ms'\n[limits]\nrecording_frames = 21600000\nsleeping_bytes = 1";
const SCRATCH: Location = Location { bank: 0, address: 0xCE00 };

#[derive(Debug)]
enum Done {
    Step(Vec<Input>),
    Poke(u8),
    Mark,
    /// To the state after this many of the owner's commands.
    Restore(usize),
}

/// What one owner did, and what it was told each time.
#[derive(Default)]
struct History {
    commands: Vec<(Done, v1::Moment)>,
    checkpoints: Vec<(usize, v1::Checkpoint)>,
    duplicates: u64,
    /// What it was told of the second console each time, if it has one.
    partner: Vec<Option<v1::Moment>>,
}

#[derive(Default)]
struct Shared {
    over: AtomicBool,
    answers: AtomicU64,
}

async fn play(session: &Session, mut random: fastrand::Rng, shared: &Shared) -> History {
    let (mut history, is_linked) = (History::default(), session.info().partner.is_some());
    while !shared.over.load(Relaxed) {
        if random.u8(..4) == 0 {
            tokio::time::sleep(Duration::from_millis(random.u64(..30))).await;
        }
        let mut partner = None;
        let (done, moment) = match random.u8(..100) {
            0..4 => {
                history
                    .checkpoints
                    .push((history.commands.len(), session.save_checkpoint("").await.unwrap()));
                continue;
            }
            4..8 if !history.checkpoints.is_empty() => {
                let (after, checkpoint) =
                    &history.checkpoints[random.usize(..history.checkpoints.len())];
                (
                    Done::Restore(*after),
                    session.restore(&checkpoint.checkpoint_id).await.unwrap().moment,
                )
            }
            8..11 => (Done::Mark, session.mark("here").await.unwrap().moment),
            11..14 => {
                let value = random.u8(..);
                (Done::Poke(value), session.poke("$CE00", value).await.unwrap().moment)
            }
            roll => {
                let longest = if roll == 99 && !is_linked { 1_500 } else { 20 };
                let input = |_| Input {
                    buttons: Buttons::from_bits(random.u8(..)),
                    frames: random.u32(1..=longest),
                };
                let inputs: Vec<_> = (0..=roll % 3).map(input).collect();
                let step = Step::new(&inputs[..]).samples(u32::from(roll % 8 == 0));
                let step = if is_linked { step.partner("right+a:1") } else { step };
                let reply = session.step(step).await.unwrap();
                partner = reply.partner.and_then(|partner| partner.moment);
                assert_eq!(reply.advanced_frames, Input::total_frames(&inputs));
                history.duplicates += u64::from(reply.duplicate);
                (Done::Step(inputs), reply.moment)
            }
        };
        history.commands.push((done, moment.unwrap()));
        history.partner.push(partner);
        shared.answers.fetch_add(1, Relaxed);
    }
    history
}

/// Runs the same short search again and again. Each must end, and be stored once.
async fn explore(owner: &Client, shared: &Shared) -> usize {
    let mut ids = Vec::new();
    while ids.is_empty() || !shared.over.load(Relaxed) {
        let search = Explore::new(Boot::new(demo::ROM)).frames(600).threads(1);
        let exploration = owner.explore(search).await.unwrap();
        let status = exploration.wait().await.unwrap();
        assert_eq!(status.state(), v1::ExplorationState::Done, "{status:?}");
        assert!(status.progress.unwrap().frames >= 600, "{status:?}");
        ids.push(status.exploration_id);
    }
    let stored = owner.explorations().await.unwrap().items;
    assert!(stored.iter().rev().map(|it| &it.exploration_id).eq(&ids));
    ids.len()
}

fn run_disk_hook(action: &str, daemon: &TestDaemon) {
    if let Some(hook) = env::get("FRAMESTEP_DISK_HOOK") {
        assert!(
            std::process::Command::new(hook)
                .arg(action)
                .arg(daemon.data_dir())
                .status()
                .unwrap()
                .success()
        );
    }
}

/// Plays the history on a machine of its own, with none of the daemon's code.
fn check_against_bare_machine(history: &History) {
    let rom = Arc::new(Rom::new(demo::ROM.into()).unwrap());
    let mut machine = Machine::new(rom, framestep_gameboy::Boot::fresh(Model::Cgb)).unwrap();
    let (mut frame, mut saved) = (0, std::collections::HashMap::new());
    for (index, (done, told)) in history.commands.iter().enumerate() {
        if history.checkpoints.iter().any(|(after, _)| *after == index) {
            saved.insert(index, (frame, machine.clone()));
        }
        match done {
            Done::Step(inputs) => inputs.iter().for_each(|input| {
                machine.set_buttons(input.buttons);
                (0..input.frames).for_each(|_| machine.run_plain_frame(false));
                frame += u64::from(input.frames);
            }),
            Done::Poke(value) => machine.poke(SCRATCH, *value).unwrap(),
            Done::Mark => {}
            Done::Restore(after) => (frame, machine) = saved[after].clone(),
        }
        let expected = (index as u64 + 2, frame, machine.state_digests().whole.to_string());
        assert_eq!(
            (told.revision, told.frame, told.state_digest.clone()),
            expected,
            "command {index}: {done:?}"
        );
    }
}

async fn check_against_store(session: &Session, history: &History) {
    let (owner, id) = (session.client(), session.close().await.unwrap().recording_id);
    let archive = owner.export_recording(&id, true).await.unwrap();
    assert_eq!(verify_archive(archive.clone()).result, Verdict::Verified);

    let archive = open_archive(archive);
    let lines = lines_of(&archive);
    let stored = lines[1..lines.len() - 1]
        .iter()
        .map(|line| (line.entry.frame, line.entry.digests.state.to_string()));
    assert!(
        stored.eq(history.commands.iter().map(|(_, told)| (told.frame, told.state_digest.clone())))
    );
    for (index, (line, told)) in lines[1..].iter().zip(&history.partner).enumerate() {
        assert_eq!(history.commands[index].1.revision, index as u64 + 2);
        if let Some(told) = told {
            assert_eq!(
                line.entry.partner.as_ref().unwrap().digests.state.to_string(),
                told.state_digest
            );
        }
    }

    let listed =
        owner.checkpoints(&Filter { mine: true, ..Filter::default() }).await.unwrap().items;
    assert!(listed.iter().rev().eq(history.checkpoints.iter().map(|(_, checkpoint)| checkpoint)));
    for checkpoint in listed {
        let file = owner.export_checkpoint(&checkpoint.checkpoint_id).await.unwrap();
        assert_eq!(
            framestep_session::State::decode(&file).unwrap().digests.state.to_string(),
            checkpoint.state_digest
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_command_is_lost_or_run_twice_through_kills_and_cut_connections() {
    let (kills, seed) = (setting("FRAMESTEP_KILLS", 6), setting("FRAMESTEP_SEED", 1));
    let mut daemon = TestDaemon::restartable(CONFIG).await;
    daemon.kill();
    run_disk_hook("format", &daemon);
    daemon.restart().await;
    let (proxy, shared) = (Proxy::to(daemon.address()), Arc::new(Shared::default()));
    let mut random = fastrand::Rng::with_seed(seed);
    let mut players = Vec::new();
    let new_owner =
        || daemon.new_owner_at(&proxy.address()).with_patience(Duration::from_secs(300));
    let (explorer, over) = (new_owner(), shared.clone());
    let jobs = tokio::spawn(async move { explore(&explorer, &over).await });
    for owner in 0..OWNERS {
        let boot = if owner == 0 { duel() } else { Boot::new(demo::ROM) };
        let session = new_owner().run(boot.initial_frames(0).record()).await.unwrap();
        let (random, shared) = (random.fork(), shared.clone());
        players.push(tokio::spawn(async move { (play(&session, random, &shared).await, session) }));
    }

    for _ in 0..kills {
        for cut_first in [true, false] {
            let enough = shared.answers.load(Relaxed) + random.u64(1..24);
            eventually("the owners play on", async || {
                assert!(
                    !players.iter().any(|player| player.is_finished()),
                    "an owner gave up (seed {seed})"
                );
                shared.answers.load(Relaxed) >= enough
            })
            .await;
            if cut_first {
                proxy.cut();
            }
        }
        daemon.kill();
        run_disk_hook("cut", &daemon);
        daemon.restart().await;
        assert!(!daemon.log().contains("damaged"), "a crash is no damage");
    }
    shared.over.store(true, Relaxed);

    let (mut commands, mut duplicates) = (0, 0);
    for player in players {
        let (history, session) = player.await.unwrap();
        if session.info().partner.is_none() {
            check_against_bare_machine(&history);
        }
        check_against_store(&session, &history).await;
        (commands, duplicates) =
            (commands + history.commands.len(), duplicates + history.duplicates);
    }
    let jobs = jobs.await.unwrap();
    println!(
        "seed {seed}: {kills} kills, {jobs} jobs, {commands} commands, {duplicates} steps answered from a receipt"
    );
}
