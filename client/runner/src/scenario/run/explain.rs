//! Asks the daemon what lay behind a failure. No verdict rests on the answer, so a refusal only
//! leaves the failure unexplained.

use std::{io::Cursor, ops::RangeInclusive};

use framestep_client::{Session, v1};
use framestep_monitor::ErrorKind;
use framestep_recording::{Archive, MAX_ARCHIVE_BYTES};
use framestep_toolkit::{
    debug::{Investigation, Options, Subject},
    json, text,
};
use serde_json::Value;

use super::{counts::kind_of, record::CaseRecord};
use crate::scenario::{Explanation, model::Scenario};

/// Each costs a replay.
const MAX_VARIABLES: usize = 8;
/// A CPU that has run off may take some frames to crash, and its fault shows then.
const FRAMES_TO_CRASH: u64 = 60;

pub struct Explainer<'a> {
    /// On the console that is asked about.
    pub session: &'a Session,
    pub scenario: &'a Scenario,
    pub played: &'a CaseRecord,
}

impl Explainer<'_> {
    /// What has just ended the game. `told` are the faults in the step's reply.
    pub async fn ending(&self, told: &[v1::Fault]) -> Explanation {
        let now = self.played.now.frame;
        match told.last() {
            Some(fault) => self.fault(Some(fault.clone())),
            None => self.fault(self.faults(now..=now).await.into_iter().rfind(|it| it.is_error)),
        }
    }

    pub async fn runtime_error(&self, error: &v1::RuntimeError) -> Explanation {
        let last = self.played.now.frame.min(error.first_frame + FRAMES_TO_CRASH);
        let faults = self.faults(error.first_frame..=last).await;
        let named = faults.iter().find(|fault| fault.runtime_error == error.kind);
        // A fault names only the last of the errors that it led to.
        let worse = faults.iter().find(|fault| error.is_error && fault.is_error);
        self.fault(named.or(worse).cloned())
    }

    /// The last hang from that frame on, which was not proved.
    pub async fn stuck(&self, since: u64) -> Explanation {
        let faults = self.faults(since..=self.played.now.frame).await;
        self.fault(faults.into_iter().rfind(|it| kind_of(&it.kind) == Some(ErrorKind::Hang)))
    }

    async fn faults(&self, frames: RangeInclusive<u64>) -> Vec<v1::Fault> {
        let frames = Some(v1::FrameRange {
            from_frame: Some(*frames.start()),
            to_frame: Some(*frames.end()),
        });
        let request = v1::ExplainRequest { frames, omit_pictures: true, ..Default::default() };
        self.session.explain(request).await.map(|reply| reply.faults).unwrap_or_default()
    }

    pub fn fault(&self, fault: Option<v1::Fault>) -> Explanation {
        let Some(mut fault) = fault else { return Explanation::default() };
        self.scenario.sources.locate(&mut fault);
        Explanation {
            fault: Some(json::fault(&fault)),
            text: text::fault_in_full(&fault, &self.scenario.sources),
            sentence: fault.sentence,
            causes: fault.cause.into_iter().chain(fault.cause_backtrace).collect(),
            ..Explanation::default()
        }
    }

    /// A register of the CPU has no writer to find, and is passed over.
    pub async fn last_writes(&self, variables: &[String]) -> Explanation {
        let mut explanation = Explanation::default();
        let mut paragraphs = Vec::new();
        for name in variables.iter().take(MAX_VARIABLES) {
            let Some(mut found) = self.find_last_write(name).await else { continue };
            self.scenario.sources.locate(&mut found);
            let write = found.writes.first();
            paragraphs.push(match write {
                Some(write) => {
                    format!(
                        "last write to {name}, in {}",
                        text::write_in_full(write, &self.scenario.sources)
                    )
                }
                None => {
                    format!("nothing wrote {name} in {}", text::searched(found.searched.as_ref()))
                }
            });
            explanation.last_writes.insert(name.clone(), write.map_or(Value::Null, json::write));
        }
        Explanation { text: text::lines(paragraphs), ..explanation }
    }

    /// Looks through the scenario's own play, and then back through each set-up's.
    async fn find_last_write(&self, variable: &str) -> Option<v1::FindWritesResponse> {
        let request = v1::FindWritesRequest {
            variable: variable.into(),
            max_writes: 1,
            ..Default::default()
        };
        let mut found = self.session.find_writes(request.clone()).await.ok()?;
        for setup in self.played.lineage().skip(1) {
            if !found.writes.is_empty() || found.searched.is_some_and(|it| it.has_earlier_frames) {
                break;
            }
            let archive =
                Archive::from_zip(Cursor::new(setup.archive.clone()?), MAX_ARCHIVE_BYTES).ok()?;
            let console = self.session.client().console().unwrap_or_default();
            let mut archive =
                archive.of_console(console).ok()?.with_rom(self.scenario.game.cartridge.clone());
            if let Some(link) = &self.scenario.link {
                archive = archive.with_rom(link.game.cartridge.clone());
            }
            let options = Options::default();
            let past = Investigation::open(Subject::Archive(archive), options).await.ok()?;
            found = past.ask(request.clone()).await.ok()?;
        }
        found.searched.get_or_insert_default().to_frame = self.played.now.frame;
        Some(found)
    }
}
