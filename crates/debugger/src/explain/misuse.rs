//! Faults that the game goes on from: using unwritten RAM, and misusing the hardware.

use framestep_monitor::{ErrorKind, Level};

use super::{
    examiner::Examiner,
    finding::{Finding, What},
    shadow::Tag,
    suspects::Evidence,
};

impl Examiner<'_> {
    #[cold]
    pub fn read_before_write(&mut self, tag: Tag) {
        let Some(byte) = tag.source else { return };
        self.dataflow.forgive(&mut self.shadow, byte);
        let what = What::ReadBeforeWrite { byte };
        let variable = |at| {
            self.names
                .symbols
                .variable_at(at)
                .filter(|known| known.size.is_some())
                .map_or(at, |known| known.start)
        };
        let is_told = |known: &Finding| match known.what {
            What::ReadBeforeWrite { byte: other } => {
                variable(other) == variable(byte) || known.cause.at == tag.reader
            }
            _ => false,
        };
        if !self.findings.all.iter().any(is_told)
            && self.findings.has_room(what.kind(), self.tracker.last().at)
        {
            let scene = self.tracker.scene();
            let cause = self.names.site_near(&scene.site, tag.reader);
            self.findings
                .add(Finding { level: Level::Warning, ..Finding::new(what, scene, cause) });
        }
    }

    /// A misuse of the hardware by the instruction that is running.
    #[cold]
    pub fn misuse(&mut self, kind: ErrorKind) {
        let is_wrecked = self.is_dead || self.leaps.suspects.any_is(Evidence::Odd);
        if !is_wrecked && self.findings.has_room(kind.name(), self.tracker.last().at) {
            let scene = self.tracker.scene();
            let finding = Finding::at_scene(What::Runtime(kind), scene);
            self.findings.add(Finding {
                level: kind.level(),
                ending: Some((kind, None)),
                ..finding
            });
        }
    }
}
