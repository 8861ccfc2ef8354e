//! Any one change to an archive loses its `verified`. The fields are found by walking real archives,
//! so one that is added later is tried too.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Cursor,
};

use framestep_recording::{Archive, MAX_ARCHIVE_BYTES};

use super::*;

const SEED: u64 = 13;

/// No replay can tell whether these are true. `docs/recordings.md` has the same list.
const CALLERS_WORD: [&str; 20] = [
    "manifest.recording",
    "manifest.created_unix_ms",
    "manifest.version",
    "start.name",
    "start.clip_every",
    "start.symbols",
    "task.task.name",
    "task.task.instructions",
    "task.task.allowed",
    "task.task.frame_budget",
    "task.task.silence",
    "mark.label",
    "event.name",
    "event.data",
    "claim.tokens",
    "claim.cost",
    "claim.note",
    "stop.outcome",
    "stop.reason",
    "dropped_notes",
];

/// Without one of these an archive claims less, and what is left is still true.
const MAY_BE_LEFT_OUT: [&str; 2] = ["step.pictures", "restore.from_entry"];

/// For each field's name, the JSON pointer of every place where it occurs.
type Fields = BTreeMap<String, Vec<String>>;

fn walk(value: &Value, name: &str, pointer: String, fields: &mut Fields) {
    match value {
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| *key != "chain") {
                let name =
                    if key == "dropped_notes" { key.clone() } else { format!("{name}.{key}") };
                walk(member, &name, format!("{pointer}/{key}"), fields);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                walk(item, name, format!("{pointer}/{index}"), fields);
            }
        }
        _ => fields.entry(name.into()).or_default().push(pointer),
    }
}

/// Other values for a place: a neighbour of its own, and one that the field has elsewhere.
fn other_values(document: &Value, pointer: &str, places: &[String]) -> Vec<Value> {
    let value = document.pointer(pointer).unwrap();
    let mut others = match value {
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => match number.as_i64() {
            Some(whole) => vec![json!(whole + 1)],
            None => vec![json!(number.as_f64().unwrap() + 1.0)],
        },
        Value::String(text) => {
            let last = if text.ends_with('1') { '2' } else { '1' };
            vec![json!(format!("{}{last}", &text[..text.len().saturating_sub(1)]))]
        }
        _ => vec![json!(1), json!("1")],
    };
    let mut elsewhere = places.iter().map(|place| document.pointer(place).unwrap());
    others.extend(elsewhere.find(|other| *other != value).cloned());
    others
}

fn with_value(document: &Value, pointer: &str, value: Value) -> Value {
    let mut changed = document.clone();
    *changed.pointer_mut(pointer).unwrap() = value;
    changed
}

fn without(document: &Value, pointer: &str) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let mut changed = document.clone();
    match changed.pointer_mut(parent).unwrap() {
        Value::Array(items) => drop(items.remove(key.parse().unwrap())),
        object => drop(object.as_object_mut().unwrap().shift_remove(key)),
    }
    changed
}

fn is_among(name: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| name == *listed || name.starts_with(&format!("{listed}.")))
}

/// A second console's `claim.partner.tokens` is as much the caller's word as `claim.tokens`.
fn of_either_console(name: &str) -> String {
    name.replace(".partner.", ".").replace(".link.", ".")
}

fn is_verified(archive: Vec<u8>) -> bool {
    let archive = Archive::from_zip(Cursor::new(archive), MAX_ARCHIVE_BYTES);
    archive.is_ok_and(|archive| {
        framestep_recording::verify(&archive, None, &|_| ()).result == Verdict::Verified
    })
}

struct Forger {
    random: fastrand::Rng,
    /// Each field is tried in one place, in the first archive that has it.
    tried: BTreeSet<String>,
    got_away_with: Vec<String>,
}

impl Forger {
    fn choose(&mut self, fields: Fields) -> Vec<(String, String, Vec<String>)> {
        let untried = fields.into_iter().filter(|(name, _)| self.tried.insert(name.clone()));
        let checked =
            untried.filter(|(name, _)| !is_among(&of_either_console(name), &CALLERS_WORD));
        let choose = |(name, places): (String, Vec<String>)| {
            (name, self.random.choice(&places).unwrap().clone(), places)
        };
        checked.map(choose).collect()
    }

    fn offer(&mut self, archive: Vec<u8>, what: String) {
        if is_verified(archive) {
            self.got_away_with.push(what);
        }
    }

    fn journal(&mut self, archive: &[u8]) {
        let mut lines = Vec::new();
        edit_journal(archive, |stored| lines = stored.clone());
        let mut fields = Fields::new();
        for (index, line) in lines.iter().enumerate() {
            let op = if line["op"] == "wait" { &line["partner"]["op"] } else { &line["op"] };
            walk(line, op.as_str().unwrap(), format!("/{index}"), &mut fields);
        }
        let journal = Value::from(lines);
        let honest = lines_of(&open_archive(archive.into()));
        let with = |journal: Value| {
            edit_journal(archive, |lines| *lines = serde_json::from_value(journal).unwrap())
        };
        for (name, pointer, places) in self.choose(fields) {
            for value in other_values(&journal, &pointer, &places) {
                let what = format!("{name}: {pointer} = {value}");
                self.offer(with(with_value(&journal, &pointer, value)), what);
            }
            // A key that has its default value says the same when it is left out.
            let shorter = with(without(&journal, &pointer));
            if !is_among(&name, &MAY_BE_LEFT_OUT)
                && is_verified(shorter.clone())
                && lines_of(&open_archive(shorter)) != honest
            {
                self.got_away_with.push(format!("{name}: no {pointer}"));
            }
        }
    }

    fn manifest(&mut self, archive: &[u8]) {
        let mut manifest = Value::Null;
        edit_zip(archive, |members| {
            manifest = serde_json::from_slice(&members["manifest.json"]).unwrap()
        });
        let mut fields = Fields::new();
        walk(&manifest, "manifest", String::new(), &mut fields);
        for (name, pointer, places) in self.choose(fields) {
            let values = other_values(&manifest, &pointer, &places).into_iter();
            let changed = values.map(|value| with_value(&manifest, &pointer, value));
            for changed in changed.chain([without(&manifest, &pointer)]) {
                let forged = edit_zip(archive, |members| {
                    members.insert("manifest.json".into(), changed.to_string().into());
                });
                self.offer(forged, format!("{name}: {changed}"));
            }
        }
    }

    /// Each state gets its checksum and its name mended.
    fn states(&mut self, archive: &[u8]) {
        let opened = open_archive(archive.into());
        let mut states = json!({});
        let mut fields = Fields::new();
        for hash in state_hashes(archive) {
            let state = json!(opened.state(hash).unwrap());
            walk(&state, "state", format!("/{hash}"), &mut fields);
            states[hash.to_string()] = state;
        }
        for (name, pointer, _) in self.choose(fields) {
            let (hash, within) = pointer[1..].split_at(64);
            for value in other_values(&states[hash], within, &[]) {
                let changed = with_value(&states[hash], within, value);
                if let Ok(state) = serde_json::from_value(changed) {
                    self.offer(edit_state(archive, hash, &state), format!("{name}: {pointer}"));
                }
            }
        }
    }

    fn members(&mut self, archive: &[u8]) {
        let mut folders = Fields::new();
        edit_zip(archive, |members| {
            for name in members.keys().filter(|name| *name != "manifest.json") {
                let folder = name.split('/').next().unwrap();
                folders.entry(folder.into()).or_default().push(name.clone());
            }
        });
        for (_, name, _) in self.choose(folders) {
            let flipped = edit_zip(archive, |members| {
                let bytes = members.get_mut(&name).unwrap();
                let middle = bytes.len() / 2;
                bytes[middle] ^= 1;
            });
            self.offer(flipped, format!("a bit of {name}"));
            self.offer(
                edit_zip(archive, |members| drop(members.remove(&name))),
                format!("no {name}"),
            );
        }
    }
}

/// Every command but the clock's, each with an effect.
async fn scored_run(owner: &Client) -> Vec<u8> {
    let task = v1::Task { frame_budget: 500, done: "coins >= 1".into(), ..task() };
    let options = v1::RecordingOptions {
        counters: vec!["player_x".into()],
        lag_rule: Some(v1::recording_options::LagRule::FrameCounter("game_frame".into())),
        ..Default::default()
    };
    let boot = demo_game().model(Model::Cgb).initial_frames(30).task(task).record_with(options);
    let session = owner.run(boot).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    session.reboot().await.unwrap();
    session.restore(&checkpoint).await.unwrap();
    session.poke("01:D800:u8", 7).await.unwrap();
    let watch = v1::Watch {
        name: "paid".into(),
        trigger: Some(v1::watch::Trigger::Changes("score".into())),
        capture: vec!["coins".into()],
    };
    session.set_watches(vec![watch]).await.unwrap();
    session.mark("first").await.unwrap();
    session.event("note", r#"{"try": 1}"#).await.unwrap();
    session.claim(10, 0.5, "thinking").await.unwrap();
    session.step("start:2 right:10").await.unwrap();
    let last = session.step(Step::new("right:74 right+a:8 right:44").samples(2)).await.unwrap();
    assert_eq!(last.stop_reason(), StopReason::TaskDone);
    let id = session.stop_recording(v1::Outcome::Passed, "a coin").await.unwrap().recording_id;
    owner.export_recording(&id, true).await.unwrap()
}

/// A save, a clock, a restored state, and a keyframe within a step of a task.
async fn long_run(owner: &Client) -> Vec<u8> {
    let task = v1::Task { score: "highest(clock_seconds)".into(), ..Default::default() };
    let boot = tiny::boot(tiny::clock()).save(vec![3; tiny::SAVE_BYTES]).clock_seconds(5);
    let session = owner.run(boot.initial_frames(2).task(task).record()).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    session.restore(&checkpoint).await.unwrap();
    session.advance_clock(9).await.unwrap();
    session.step("none:3600").await.unwrap();
    archive_of(&session).await
}

/// The second console gets each command that is about one.
async fn linked_run(owner: &Client) -> Vec<u8> {
    let task = v1::Task { frame_budget: 500, silence_ms: 5, ..task() };
    let session = owner.run(duel().initial_frames(30).task(task).record()).await.unwrap();
    let second = session.console(Console::Second);
    second.reboot().await.unwrap();
    second.poke("$D800", 7).await.unwrap();
    second.claim(10, 0.5, "thinking").await.unwrap();
    session.step(Step::new("none:40 start:2 none:10").partner("none:52 right:90")).await.unwrap();
    archive_of(&session).await
}

async fn crashed_run(owner: &Client) -> Vec<u8> {
    let session = owner.run(tiny::boot(tiny::on_tenth_count(&[0xDD])).record()).await.unwrap();
    session.step("none:20").await.unwrap();
    archive_of(&session).await
}

/// Past the caps of a frame and of the recording.
async fn chatty_run(owner: &Client) -> Vec<u8> {
    let boot = tiny::boot(tiny::for_ever(&tiny::message("@mark a"))).initial_frames(40);
    let session = owner.run(boot.record()).await.unwrap();
    session.mark("late").await.unwrap();
    session.step("none:1").await.unwrap();
    archive_of(&session).await
}

#[tokio::test]
async fn no_change_to_one_field_is_verified_unless_it_is_the_callers_word() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let random = fastrand::Rng::with_seed(SEED);
    let mut forger = Forger { random, tried: BTreeSet::new(), got_away_with: Vec::new() };
    let long = long_run(&owner).await;

    let linked = linked_run(&owner).await;

    forger.states(&long);
    forger.states(&linked);
    for archive in [
        scored_run(&owner).await,
        long,
        crashed_run(&owner).await,
        chatty_run(&owner).await,
        linked,
    ] {
        assert!(is_verified(edit_journal(&archive, |_| ())));
        forger.journal(&archive);
        forger.manifest(&archive);
        forger.members(&archive);
    }

    assert_eq!(forger.got_away_with, [""; 0]);
    let deep = ["step.cut.events", "step.observed.errors.count", "state.context.task", "saves"];
    for name in CALLERS_WORD.iter().chain(&MAY_BE_LEFT_OUT).chain(&deep) {
        assert!(forger.tried.iter().any(|tried| is_among(tried, &[name])), "no archive has {name}");
    }
}

#[test]
fn the_manual_lists_the_same_fields_as_the_callers_word() {
    let page = include_str!("../../../docs/recordings.md");
    let section = page.split_once("### The caller's word").unwrap().1;
    let rows = section.lines().skip_while(|line| !line.starts_with('|'));
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let listed: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, CALLERS_WORD);
}
