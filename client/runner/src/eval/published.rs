//! Results folders as others get them: checked again, and merged, from their archives.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use framestep_client::read_limited;
use framestep_toolkit::game::Cartridge;
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Error, Folder, Leaderboard, Row, Run, Status,
    error::Result,
    evidence,
    folder::{ARCHIVE, CLIP, LOG, PICTURE, failed},
    leaderboard::FORMAT_VERSION,
    protocol::{MAX_SEEDS, Origin, Protocol, Rules, RunKey, checkpoint_file},
    render,
    replay::Doubt,
};

const MAX_BOARD_BYTES: u64 = 512 << 20;
const MAX_RUNS: usize = 100_000;
const MAX_AGENTS: usize = 256;
/// What a replay decides of a row. The rest is the publisher's word.
const PROVED_KEYS: [&str; 9] = [
    "verified",
    "score",
    "points",
    "total_reward",
    "frames",
    "status",
    "milestones",
    "claims",
    "curve",
];

/// What the archives of a results folder say, beside what it says itself.
pub struct Check {
    /// From the archives.
    pub board: Leaderboard,
    /// Where `leaderboard.json` says otherwise.
    pub differences: Vec<String>,
    /// The runs that cannot be replayed here, and why.
    pub undecided: Vec<String>,
}

#[derive(Deserialize)]
struct Published {
    name: String,
    archives_hold_rom: bool,
    protocol: Protocol,
    runs: Vec<Row>,
}

/// They must be safe to print, too.
fn are_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| !name.contains(char::is_control) && seen.insert(name))
}

/// A protocol that no evaluation file could give would count a run twice, or never end.
fn check_protocol(Protocol { agents, seeds, tasks }: &Protocol) -> Result<(), String> {
    let is_sound = !agents.is_empty()
        && !tasks.is_empty()
        && are_distinct(agents.iter().map(|agent| &**agent))
        && are_distinct(tasks.iter().map(|rules| rules.name()))
        && tasks.iter().all(|it| {
            (it.partner.is_none() || agents.len() > 1)
                && !it.starts.is_empty()
                && are_distinct(it.starts.iter().map(|start| &*start.name))
        })
        && seeds.is_sorted_by(|a, b| a < b)
        && seeds.iter().all(|seed| (1..=MAX_SEEDS).contains(seed));
    let rivals = agents.len().saturating_sub(1);
    let runs_each =
        |rules: &Rules| rules.starts.len() * rules.partner.as_ref().map_or(1, |_| 2 * rivals);
    let starts: usize = tasks.iter().map(runs_each).sum();
    if !is_sound {
        Err("its protocol lacks agents, tasks or starts, or has one of them or a seed twice, or a name that is not one line".into())
    } else if agents.len() > MAX_AGENTS || agents.len() * starts * seeds.len().max(1) > MAX_RUNS {
        Err(format!("it is over the limit of {MAX_AGENTS} agents and {MAX_RUNS} runs"))
    } else {
        Ok(())
    }
}

impl Published {
    /// With all of its JSON.
    fn read(results: &Path) -> Result<(Self, Value)> {
        let path = results.join("leaderboard.json");
        let invalid = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        let bytes = read_limited(&path, "a leaderboard", MAX_BOARD_BYTES)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: Value = serde_json::from_slice(text).map_err(|it| invalid(it.to_string()))?;
        match json["format_version"].as_u64() {
            None => return Err(invalid("this is not a leaderboard".into())),
            Some(version) if version > FORMAT_VERSION.into() => {
                return Err(invalid(format!("a newer release wrote it, in format {version}")));
            }
            _ if json["protocol"].is_null() => {
                let cause = "it does not state its rules, as those of release 0.1.0 do not; run \
                             `framestep eval` on the folder once more, which plays no run again";
                return Err(invalid(cause.into()));
            }
            _ => {}
        }
        let published = Self::deserialize(&json).map_err(|error| invalid(error.to_string()))?;
        check_protocol(&published.protocol).map_err(invalid)?;
        Ok((published, json))
    }

    /// The rows that have an archive.
    fn finished(&self) -> HashMap<RunKey<'_>, &Row> {
        let finished = self.runs.iter().filter(|row| row.status != Status::Unfinished);
        finished.map(|row| (row.key(), row)).collect()
    }

    /// Every run of the protocol, in its order.
    async fn replay(
        &self,
        results: &Path,
        roms: &[Cartridge],
    ) -> (Leaderboard, Vec<Option<Doubt>>) {
        let finished = &self.finished();
        let replay = async |run: Run<'_>| match finished.get(&run.key()) {
            Some(noted) => evidence::replay(results, &run, noted, roms.into()).await,
            None => (Row::of(&run), None),
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (rows, doubts) =
            stream::iter(self.protocol.runs()).map(replay).buffered(cores).unzip().await;
        let (name, protocol) = (self.name.clone(), self.protocol.clone());
        (Leaderboard::new(name, self.archives_hold_rom, protocol, rows), doubts)
    }
}

/// Replays every archive of a results folder, and changes nothing in it. `roms` are for archives
/// that lack theirs.
pub async fn check(results: &Path, roms: &[Cartridge]) -> Result<Check> {
    let (published, stated) = Published::read(results)?;
    let (board, doubts) = published.replay(results, roms).await;
    let (mut differences, mut undecided) = (Vec::new(), Vec::new());
    let names = |rows: &[Row]| rows.iter().map(Row::name).collect::<Vec<_>>();
    if names(&published.runs) != names(&board.runs) {
        differences.push("it does not list the runs that its protocol calls for".into());
        return Ok(Check { board, differences, undecided });
    }
    for ((ours, theirs), doubt) in board.runs.iter().zip(&published.runs).zip(doubts) {
        let (name, ours, theirs) = (ours.name(), json!(ours), json!(theirs));
        let Some(key) = PROVED_KEYS.into_iter().find(|key| ours[key] != theirs[key]) else {
            continue;
        };
        match doubt {
            Some(Doubt::Undecided(cause)) => undecided.push(format!("{name}: {cause}")),
            Some(Doubt::Wrong(cause)) => differences.push(format!("{name}: {cause}")),
            None => differences.push(format!(
                "{name}: `{key}` is listed as {:.80}, and its archive gives {:.80}",
                theirs[key].to_string(),
                ours[key].to_string()
            )),
        }
    }
    if differences.is_empty() && undecided.is_empty() {
        let computed = board.json();
        let summaries = ["complete", "standings", "tasks", "comparisons", "caveat"].into_iter();
        let wrong = summaries.filter(|key| !is_part_of(&stated[key], &computed[key]));
        differences.extend(wrong.map(|key| format!("`{key}` does not follow from the runs")));
    }
    Ok(Check { board, differences, undecided })
}

/// Equal, but for keys that a later release has added. A tool may have rewritten 2.0 as 2.
fn is_part_of(stated: &Value, computed: &Value) -> bool {
    match (stated, computed) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().all(|(key, value)| is_part_of(value, &computed[key]))
        }
        (Value::Array(stated), Value::Array(computed)) => {
            stated.len() == computed.len()
                && stated.iter().zip(computed).all(|(a, b)| is_part_of(a, b))
        }
        (Value::Number(stated), Value::Number(computed)) => stated.as_f64() == computed.as_f64(),
        _ => stated == computed,
    }
}

fn join(whole: &mut Protocol, part: &Protocol) -> Result<(), String> {
    if whole.seeds.is_empty() != part.seeds.is_empty() {
        return Err("one of the folders has seeds and another has none".into());
    }
    whole.seeds.extend(&part.seeds);
    whole.seeds.sort_unstable();
    whole.seeds.dedup();
    for agent in &part.agents {
        if !whole.agents.contains(agent) {
            whole.agents.push(agent.clone());
        }
    }
    for rules in &part.tasks {
        match whole.tasks.iter().find(|known| known.name() == rules.name()).map(|it| json!(it)) {
            None => whole.tasks.push(rules.clone()),
            Some(known) => {
                let theirs = json!(rules);
                let mut keys = [&theirs, &known]
                    .into_iter()
                    .flat_map(Value::as_object)
                    .flat_map(|it| it.keys());
                if let Some(key) = keys.find(|&key| known[key] != theirs[key]) {
                    return Err(format!(
                        "its task {:?} differs from an earlier folder's in `{key}`",
                        rules.name()
                    ));
                }
            }
        }
    }
    check_protocol(whole)
}

/// A link is not followed, since a stranger's folder could point it at any file of the user's.
fn copy_if_there(from: &Path, to: &Path) -> Result<()> {
    if from.symlink_metadata().is_ok_and(|about| about.is_file()) {
        fs::create_dir_all(to.with_file_name("")).map_err(failed(to))?;
        fs::copy(from, to).map_err(failed(from))?;
    }
    Ok(())
}

/// Makes one results folder of several, and replays all of it. A run that none has is unfinished.
pub async fn merge(parts: &[PathBuf], out: &Path, roms: &[Cartridge]) -> Result<Leaderboard> {
    let published =
        parts.iter().map(|part| Ok(Published::read(part)?.0)).collect::<Result<Vec<_>>>()?;
    let first = published.first().ok_or(Error::Invalid("name the folders to merge".into()))?;
    let mut protocol = first.protocol.clone();
    let mut sources: HashMap<_, (&PathBuf, &Row)> = HashMap::new();
    for (part, published) in parts.iter().zip(&published) {
        let invalid = |cause| Error::Invalid(format!("{}: {cause}", part.display()));
        join(&mut protocol, &published.protocol).map_err(invalid)?;
        for (key, row) in published.finished() {
            let (other, known) = *sources.entry(key).or_insert((part, row));
            if known.chain_head != row.chain_head {
                let (name, other) = (row.name(), other.display());
                return Err(invalid(format!(
                    "{other} has another run of {name}, and only one can count"
                )));
            }
        }
    }
    if fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Invalid(format!(
            "{} is not empty; merge into a new folder",
            out.display()
        )));
    }

    let _locked = Folder::open(out)?;
    let mut runs = Vec::new();
    for run in protocol.runs() {
        let Some(&(part, row)) = sources.get(&run.key()) else { continue };
        for name in [ARCHIVE, CLIP, PICTURE, LOG] {
            copy_if_there(&run.file(part, name), &run.file(out, name))?;
        }
        if let Origin::Checkpoint(hash) = run.start.origin {
            copy_if_there(&checkpoint_file(part, hash), &checkpoint_file(out, hash))?;
        }
        runs.push(row.clone());
    }
    let archives_hold_rom = published.iter().all(|part| part.archives_hold_rom);
    let merged = Published { name: first.name.clone(), archives_hold_rom, protocol, runs };
    let (board, _) = merged.replay(out, roms).await;
    render::write(&board, out)?;
    Ok(board)
}
