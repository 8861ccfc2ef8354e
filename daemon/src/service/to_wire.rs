//! Domain types as wire messages. What a grant may not see is left out here.

use std::sync::Arc;

use framestep_api::{buttons_to_wire, v1};
use framestep_gameboy::{ColourMode, Rom, RomInfo};
use framestep_monitor::{Crash, Event, EventKind, Level, RuntimeError, Source, Trigger, WatchSpec};
use framestep_recording::Totals;
use framestep_session::{Game, Outcome, Sample, StopReason, SymbolSource, TaskProgress, TaskSpec};
use framestep_symbols::Symbols;
use framestep_types::{Buttons, Location, Model, RecordingId};
use futures::future::join_all;

use crate::{
    Grant, Limits, Right,
    catalog::{Catalog, CheckpointRecord, CommitRecord, Moment, RecordingRecord},
    limits::with_every_limit,
    sessions::{Access, Committed, ConsoleSummary, Handle, ImageSpec, Images, Summary},
};

macro_rules! convert_limits {
    ($($name:ident = $default:expr,)*) => {
        impl From<&Limits> for v1::Limits {
            fn from(limits: &Limits) -> Self {
                Self { $($name: limits.$name,)* }
            }
        }
    };
}
with_every_limit!(convert_limits);

/// About the ROM and the symbol files.
pub(super) fn warnings(game: &Game, model: Model) -> Vec<String> {
    let mut warnings = game.rom.info().warnings.clone();
    if model == Model::Dmg && game.rom.info().colour == ColourMode::CgbOnly {
        warnings.push("the cartridge is for Game Boy Color only, and may not play on a DMG".into());
    }
    for file in game.symbols.files() {
        warnings.extend(file.warnings.iter().map(|warning| format!("{}: {warning}", file.name)));
    }
    warnings
}

pub(super) fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub(super) fn location(at: Location, symbol: Option<String>) -> Option<v1::Location> {
    Some(v1::Location {
        bank: at.bank.into(),
        address: at.address.into(),
        symbol: symbol.unwrap_or_default(),
    })
}

/// A place that the CPU was at, with the name of the code there.
pub(super) fn code_location(symbols: &Symbols, rom: &Rom, at: Location) -> Option<v1::Location> {
    location(at, symbols.code_at(at, rom.bytes()).map(|place| place.to_string()))
}

fn progress((progress, budget): (TaskProgress, Option<u64>)) -> v1::TaskProgress {
    let TaskProgress { score, total_reward, done, frames_used, forfeited } = progress;
    let frame_budget = budget.unwrap_or(0);
    v1::TaskProgress { score, total_reward, done, frames_used, frame_budget, forfeited }
}

impl Access {
    pub(super) fn symbols(&self) -> &Symbols {
        &self.loaded().game.symbols
    }

    pub(super) fn moment_now(&self, committed: &Committed) -> Option<v1::Moment> {
        self.moment(&committed.moment(self.console))
    }

    pub(super) fn moment_after(&self, commit: &CommitRecord) -> Option<v1::Moment> {
        self.moment(&commit.side(self.console).moment)
    }

    fn moment(&self, moment: &Moment) -> Option<v1::Moment> {
        let recording = moment.recording.as_ref();
        let named = |at| code_location(self.symbols(), &self.loaded().game.rom, at);
        let lock = |(at, opcode): (Location, u8)| v1::CpuLock {
            location: named(at),
            opcode: opcode.into(),
        };
        let crash = |Crash { location, frame }| v1::Crash { location: named(location), frame };
        Some(v1::Moment {
            session_id: self.handle.id().to_string(),
            frame: moment.frame,
            revision: moment.revision,
            buttons: buttons_to_wire(moment.buttons),
            state_digest: or_empty(self.sees_memory().then_some(moment.state)),
            screen_digest: moment.screen.to_string(),
            recording_id: or_empty(recording.map(|position| &position.id)),
            branch: recording.map_or(0, |position| position.branch),
            recorded_entries: recording.map_or(0, |position| position.entries),
            task: moment.task.map(progress),
            lock: moment.lock.map(lock),
            crash: moment.crash.map(crash),
        })
    }

    pub(super) fn events<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Vec<v1::Event> {
        let is_visible = |event: &&Event| self.sees_memory() || event.source != Source::Watch;
        events.into_iter().filter(is_visible).map(event).collect()
    }

    pub(super) fn session(&self, catalog: &Catalog, summary: &Summary) -> v1::Session {
        let partner = self.partner().map(|partner| Box::new(partner.console_of(None, summary)));
        // A recording's counts and size would tell a player of the other console.
        let position = summary.consoles[0].moment.recording.as_ref().filter(|_| !self.is_player);
        let id = position.map(|position| &position.id);
        v1::Session { partner, ..self.console_of(recording_by_id(catalog, id), summary) }
    }

    fn console_of(&self, mut recording: Option<v1::Recording>, summary: &Summary) -> v1::Session {
        let ConsoleSummary { moment, model, watches, task } =
            &summary.consoles[self.console.index()];
        let (identity, rom) = (&self.handle.identity, self.loaded().game.rom.info());
        if let Some(recording) = recording.as_mut().filter(|_| !self.sees_memory()) {
            recording.counters.clear();
            // It is a hash over state digests, so guesses at memory could be tried against it.
            recording.chain_head.clear();
        }
        let summaries = self.loaded().sources.iter().zip(self.symbols().files());
        let summaries = summaries.map(|(source, summary)| v1::SymbolFileSummary {
            file: Some(symbol_file(source)),
            format: summary.format.to_string(),
            symbols: summary.symbols as u64,
            skipped_lines: summary.skipped as u64,
            warnings: summary.warnings.clone(),
        });
        let grants = if self.grant.is_none() { self.handle.grants.list() } else { Vec::new() };
        v1::Session {
            moment: self.moment(moment),
            rom_sha256: rom.sha256.to_string(),
            title: rom.title.clone(),
            model: v1::Model::from(*model).into(),
            labels: identity.labels.clone(),
            principal: identity.owner.principal.to_string(),
            created_unix_ms: identity.created_us / 1000,
            ttl_ms: identity.ttl.as_millis() as u64,
            expires_in_ms: self.handle.expires_in().as_millis() as u64,
            busy: summary.busy,
            game_seconds: framestep_types::game_seconds(moment.frame),
            execution_seconds: summary.execution.as_secs_f64(),
            recording,
            symbol_files: summaries.collect(),
            watches: watches.iter().filter(|_| self.sees_memory()).map(watch).collect(),
            task: task.as_ref().map(|spec| self.task(spec)),
            grants: grants.iter().map(grant).collect(),
            console: if self.handle.is_linked() { self.console.into() } else { 0 },
            partner: None,
        }
    }

    fn task(&self, spec: &TaskSpec) -> v1::Task {
        let rule = |text: &Option<String>| or_empty(text.as_ref().filter(|_| self.sees_memory()));
        v1::Task {
            name: spec.name.clone(),
            instructions: spec.instructions.clone(),
            allowed_buttons: if spec.allowed == Buttons::ALL {
                Vec::new()
            } else {
                buttons_to_wire(spec.allowed)
            },
            frame_budget: spec.frame_budget.unwrap_or(0),
            score: rule(&spec.score),
            reward: rule(&spec.reward),
            done: rule(&spec.done),
            allow_describe: spec.allow_describe,
            silence_ms: spec.silence.map_or(0, |silence| silence.limit_ms),
            silence_forfeits: spec.silence.is_some_and(|silence| silence.forfeits),
        }
    }
}

/// As their owner sees them. One that ends meanwhile is left out.
pub(super) async fn sessions(catalog: &Catalog, handles: Vec<Arc<Handle>>) -> Vec<v1::Session> {
    let session = async |handle: Arc<Handle>| {
        let summary = handle.summary().await.ok()?;
        Some(Access::of_owner(handle).session(catalog, &summary))
    };
    join_all(handles.into_iter().map(session)).await.into_iter().flatten().collect()
}

pub(super) fn grant(grant: &Grant) -> v1::Grant {
    let right = match grant.right {
        Right::Watch => v1::Right::Watch,
        Right::Play => v1::Right::Play,
        Right::Inspect => v1::Right::Inspect,
    };
    v1::Grant {
        grant_id: grant.id(),
        right: right.into(),
        console: grant.console.map_or(0, u32::from),
    }
}

fn watch(watch: &WatchSpec) -> v1::Watch {
    let trigger = match watch.trigger.clone() {
        Trigger::Changes(variable) => v1::watch::Trigger::Changes(variable),
        Trigger::Reaches(symbol) => v1::watch::Trigger::Reaches(symbol),
    };
    v1::Watch { name: watch.name.clone(), trigger: Some(trigger), capture: watch.capture.clone() }
}

fn symbol_file(source: &SymbolSource) -> v1::SymbolFile {
    v1::SymbolFile { sha256: source.sha256.to_string(), name: source.name.clone() }
}

pub(super) fn event(event: &Event) -> v1::Event {
    let source = match event.source {
        Source::Message => v1::EventSource::Message,
        Source::Serial => v1::EventSource::Serial,
        Source::Breakpoint => v1::EventSource::Breakpoint,
        Source::Watch => v1::EventSource::Watch,
        Source::Cartridge => v1::EventSource::Cartridge,
        Source::Caller => v1::EventSource::Caller,
    };
    let kind = match event.kind {
        EventKind::Event => v1::EventKind::Event,
        EventKind::Mark => v1::EventKind::Mark,
        EventKind::Log => v1::EventKind::Log,
        EventKind::Pass => v1::EventKind::Pass,
        EventKind::Fail => v1::EventKind::Fail,
    };
    v1::Event {
        frame: event.frame,
        name: event.name.clone(),
        source: source.into(),
        kind: kind.into(),
        text: event.text.clone(),
        data_json: or_empty(
            (!event.data.is_empty()).then(|| serde_json::Value::from(event.data.clone())),
        ),
    }
}

pub(super) fn runtime_error(error: &RuntimeError) -> v1::RuntimeError {
    v1::RuntimeError {
        is_error: error.level == Level::Error,
        kind: error.kind.name().into(),
        location: location(error.location, error.symbol.clone()),
        count: error.count,
        first_frame: error.first_frame,
    }
}

pub(super) fn stop_reason(reason: StopReason) -> v1::StopReason {
    match reason {
        StopReason::Completed => v1::StopReason::Completed,
        StopReason::ConditionMet => v1::StopReason::ConditionMet,
        StopReason::Cancelled => v1::StopReason::Cancelled,
        StopReason::Deadline => v1::StopReason::Deadline,
        StopReason::Limit => v1::StopReason::Limit,
        StopReason::Shutdown => v1::StopReason::Shutdown,
        StopReason::CpuLocked => v1::StopReason::CpuLocked,
        StopReason::Breakpoint => v1::StopReason::Breakpoint,
        StopReason::TaskDone => v1::StopReason::TaskDone,
        StopReason::BudgetSpent => v1::StopReason::BudgetSpent,
        StopReason::Error => v1::StopReason::Error,
        StopReason::Partner => v1::StopReason::Partner,
    }
}

/// When there are fewer images than samples, they belong to the last ones.
pub(super) fn pictures(
    samples: &[Sample],
    spec: ImageSpec,
    Images { each, sheet }: Images,
) -> v1::Captured {
    let images =
        std::iter::repeat_n(Vec::new(), samples.len().saturating_sub(each.len())).chain(each);
    let samples = samples.iter().zip(images).map(|(sample, image)| {
        let (width, height) = if image.is_empty() { (0, 0) } else { spec.size() };
        v1::Sample {
            frame: sample.frame,
            buttons: buttons_to_wire(sample.buttons),
            screen_digest: sample.screen.to_string(),
            image: image.into(),
            width,
            height,
        }
    });
    v1::Captured { samples: samples.collect(), contact_sheet: sheet.into(), ..Default::default() }
}

pub(super) fn rom(info: &RomInfo) -> v1::Rom {
    let colour_mode = match info.colour {
        ColourMode::DmgOnly => v1::ColourMode::DmgOnly,
        ColourMode::Compatible => v1::ColourMode::Compatible,
        ColourMode::CgbOnly => v1::ColourMode::CgbOnly,
    };
    v1::Rom {
        sha256: info.sha256.to_string(),
        size: info.size as u64,
        title: info.title.clone(),
        colour_mode: colour_mode.into(),
        cartridge_type: info.cartridge_type.into(),
        mapper: info.mapper.clone(),
        supported: info.supported,
        has_battery: info.has_battery,
        has_clock: info.has_clock,
        declared_rom_size: info.declared_rom_size.map(|size| size as u64),
        declared_ram_size: info.declared_ram_size.map(|size| size as u64),
        logo_valid: info.logo_valid,
        header_checksum_valid: info.header_checksum_valid,
        global_checksum_valid: info.global_checksum_valid,
        warnings: info.warnings.clone(),
    }
}

pub(super) fn checkpoint(record: &CheckpointRecord) -> v1::Checkpoint {
    v1::Checkpoint {
        checkpoint_id: record.id.to_string(),
        label: record.label.clone(),
        session_id: or_empty(record.session.as_ref()),
        frame: record.frame,
        buttons: buttons_to_wire(record.buttons),
        state_digest: record.digests.state.to_string(),
        screen_digest: record.digests.screen.to_string(),
        rom_sha256: record.rom.to_string(),
        model: v1::Model::from(record.model).into(),
        symbol_files: record.symbols.iter().map(symbol_file).collect(),
        emulation_revision: record.emulation_revision,
        created_unix_ms: record.meta.created_us / 1000,
        size: record.meta.size,
        recording_id: or_empty(record.recorded_at.as_ref().map(|(id, _)| id)),
        partner_rom_sha256: or_empty(record.partner.as_ref().map(|partner| partner.rom)),
        scratch: false,
    }
}

pub(super) fn recording_by_id(
    catalog: &Catalog,
    id: Option<&RecordingId>,
) -> Option<v1::Recording> {
    Some(recording(catalog, &*catalog.any_recording(id?).ok()?))
}

pub(super) fn recording(catalog: &Catalog, record: &RecordingRecord) -> v1::Recording {
    let RecordingRecord { start, totals, limits, .. } = record;
    let outcome = match totals.outcome {
        None => v1::Outcome::Unspecified,
        Some(Outcome::Passed) => v1::Outcome::Passed,
        Some(Outcome::Failed) => v1::Outcome::Failed,
        Some(Outcome::NeedsReview) => v1::Outcome::NeedsReview,
        Some(Outcome::Cancelled) => v1::Outcome::Cancelled,
    };
    let counters =
        totals.latest_sample.iter().flat_map(|sample| sample.named(&start.playtest.counters));
    // An import's score is only its file's word.
    let task = |totals: &Totals| {
        record.session.as_ref().and(totals.progress).map(|so_far| progress((so_far, None)))
    };
    v1::Recording {
        recording_id: record.id.to_string(),
        name: start.name.clone(),
        session_id: or_empty(record.session.as_ref()),
        running: record.running,
        outcome: outcome.into(),
        reason: totals.reason.clone(),
        rom_sha256: start.rom.to_string(),
        model: v1::Model::from(start.model).into(),
        symbol_files: start.symbols.iter().map(symbol_file).collect(),
        emulation_revision: start.emulation_revision,
        created_unix_ms: record.meta.created_us / 1000,
        entries: totals.entries,
        frames: totals.frames,
        branches: totals.branch + 1,
        size: record.meta.size,
        execution_ms: record.execution.as_millis() as u64,
        max_frames: limits.frames,
        max_bytes: limits.bytes,
        max_execution_ms: limits.execution.as_millis() as u64,
        chain_head: totals.head.to_string(),
        truncated: totals.dropped_items > 0,
        dropped_items: totals.dropped_items,
        events: totals.events,
        marks: totals.marks,
        errors: totals.errors,
        dropped_frames: totals.dropped_frames,
        counters: counters.map(|(name, value)| (name.to_owned(), value)).collect(),
        kept: catalog.is_kept(&record.id),
        task: task(totals),
        partner_rom_sha256: or_empty(start.partner.as_ref().map(|partner| partner.rom)),
        partner_task: totals.partner.as_deref().and_then(task),
    }
}
