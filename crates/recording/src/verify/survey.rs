//! One pass over a journal, which gathers what lets its stretches be proved apart.

use std::collections::{BTreeMap, HashMap, HashSet};

use framestep_gameboy::{Edit, Store};
use framestep_session::{Action, Paired, Session, TaskSpec, TimedEdit};
use framestep_symbols::{Expression, Happening};
use framestep_types::{ContentHash, Location};

use super::Intervention;
use crate::{
    Archive, ArchiveError, Journal, Line, Position, Totals,
    caps::{self, ErrorKey},
    line_parser::Detail,
};

/// The play from one keyframe to the next, or to the end.
pub(super) struct Stretch {
    pub from: Position,
    pub keyframe: ContentHash,
    /// Of the lines before the keyframe's. Earlier stretches prove them.
    pub totals: Totals,
    /// How many of [`Survey::errors`] those lines hold.
    pub known_errors: usize,
}

#[derive(Default)]
pub(super) struct Survey {
    pub stretches: Vec<Stretch>,
    /// Each distinct error, in order of first sight.
    pub errors: Vec<ErrorKey>,
    /// For each entry, the restores that claim to go back to it: the first for each distinct state.
    pub restores: HashMap<usize, BTreeMap<ContentHash, usize>>,
    pub has_restore: bool,
    pub last_task: Option<TaskSpec>,
    pub interventions: Vec<Intervention>,
    /// The entry and frame at which a watch of each name was first set.
    pub watches: BTreeMap<String, (usize, u64)>,
}

impl Survey {
    pub fn of(journal: &Journal) -> Result<Self, ArchiveError> {
        let mut survey = Self::default();
        let mut totals = Totals::default();
        let mut seen_errors = HashSet::new();
        // A task that begins after this hides play from its rules, or renews its budget.
        let mut play_has_begun = false;
        for line in journal.read_in(journal.entries(), Detail::Outline) {
            let (entry, line) = line?;
            survey.stretches.extend(line.keyframes.iter().map(|keyframe| Stretch {
                from: Position { entry, offset: keyframe.offset },
                keyframe: keyframe.file,
                totals: totals.clone(),
                known_errors: survey.errors.len(),
            }));
            totals.add(&line, ContentHash::default());
            survey
                .errors
                .extend(caps::error_keys(&line.entry).filter(|&key| seen_errors.insert(key)));
            survey.interventions.extend(intervention(entry, &line, play_has_begun));
            play_has_begun |= line.entry.progress.is_some()
                || line
                    .entry
                    .consoles()
                    .flat_map(|it| it.action.inputs())
                    .any(|it| !it.buttons.is_empty());
            match &line.entry.action {
                Action::Task { task } => survey.last_task = Some(task.clone()),
                Action::Watch { watches } => {
                    for watch in watches {
                        survey
                            .watches
                            .entry(watch.name.clone())
                            .or_insert((entry, line.entry.frame));
                    }
                }
                &Action::Restore { checkpoint, from_entry } => {
                    survey.has_restore = true;
                    if let Some(from) = from_entry {
                        let restores = survey.restores.entry(from as usize).or_default();
                        restores.entry(checkpoint).or_insert(entry);
                    }
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    /// Those of a survey for each console, in order.
    pub fn interventions(mut surveys: impl Iterator<Item = Self>) -> Vec<Intervention> {
        let mut all = surveys.next().map(|first| first.interventions).unwrap_or_default();
        let of_second =
            surveys.flat_map(|second| second.interventions).filter(|it| it.op != "restore");
        all.extend(
            of_second
                .map(|it| Intervention { detail: format!("on console 2 {}", it.detail), ..it }),
        );
        all.sort_by_key(|intervention| intervention.line);
        all
    }

    /// What was done to the game before the journal began.
    pub fn note_start(&mut self, archive: &Archive) -> Result<(), ArchiveError> {
        let first =
            archive.state(self.stretches[0].keyframe)?.of_console(archive.journal().console());
        let patches = archive.patches()?.into_iter();
        let patches = patches.map(|patch| ("patch", format!("of the ROM by {:?}", patch.name)));
        let altered = "from a state with frozen values, a changed ROM or a locked clock";
        let altered = first.machine.is_altered().then(|| ("start", altered.into()));
        let at_start = |(op, detail)| Intervention { line: 1, frame: first.frame, op, detail };
        self.interventions.splice(..0, patches.chain(altered).map(at_start));
        Ok(())
    }

    /// A watch's events count in a task as the game's do, so one named "goal" would finish any race.
    /// `first` is the session as the recording found it.
    pub fn note_watches_that_count(&mut self, first: &Session, task: &TaskSpec) {
        self.watches
            .extend(first.watches().iter().map(|watch| (watch.name.clone(), (0, first.frame()))));
        let rules = [&task.score, &task.reward, &task.done].into_iter().flatten();
        let rules: Vec<_> =
            rules.flat_map(|rule| Expression::parse(rule, first.symbols())).collect();
        for (name, &(entry, frame)) in &self.watches {
            if rules
                .iter()
                .flat_map(Expression::counted)
                .any(|counted| counted == Happening::Event(name))
            {
                let detail = format!("named {name:?}, whose events the task counts");
                self.interventions.push(Intervention {
                    line: entry as u64 + 1,
                    frame,
                    op: "watch",
                    detail,
                });
            }
        }
    }
}

fn describe(edits: &[TimedEdit]) -> String {
    const MOST_NAMED: usize = 4;
    let place = |store: &Store| match store.bank {
        Some(bank) => Location { bank, address: store.address }.to_string(),
        None => format!("{:04X}", store.address),
    };
    let named = edits.iter().take(MOST_NAMED).map(|TimedEdit { dot, edit }| {
        let places: Vec<_> = edit.stores().iter().take(MOST_NAMED).map(place).collect();
        let what = match edit {
            Edit::Store(_) => format!("writing to {}", places[0]),
            Edit::Registers(_) => "setting the registers".into(),
            Edit::Freeze(stores) => format!("freezing {} [{}]", stores.len(), places.join(" ")),
            Edit::Divider(_) => "setting the divider".into(),
            Edit::LockClock(true) => "locking the clock".into(),
            Edit::LockClock(false) => "unlocking the clock".into(),
        };
        if dot.is_some() { what + " in the next frame" } else { what }
    });
    let rest = (edits.len() > MOST_NAMED).then(|| format!("and {} more", edits.len() - MOST_NAMED));
    named.chain(rest).collect::<Vec<_>>().join(", ")
}

fn intervention(entry: usize, line: &Line, play_has_begun: bool) -> Option<Intervention> {
    let detail = match &line.entry.action {
        Action::Restore { from_entry: Some(from), .. } => {
            format!("back to the state after line {}", from + 1)
        }
        Action::Restore { from_entry: None, .. } => {
            "of a state from outside the recording, which is not proved".into()
        }
        Action::Poke { at, bytes } => format!("of {bytes:02X?} to {at}"),
        Action::Edit { edits } => describe(edits),
        Action::Clock { seconds } => format!("forward by {seconds} s"),
        Action::Reboot => "keeping battery RAM and the clock".into(),
        Action::Forfeit => "for staying silent, which is the daemon's word".into(),
        Action::Task { .. } if play_has_begun => "begun after play that it did not govern".into(),
        _ => return None,
    };
    Some(Intervention {
        line: entry as u64 + 1,
        frame: line.entry.frame,
        op: line.entry.action.name(),
        detail,
    })
}
