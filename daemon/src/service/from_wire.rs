//! Validates requests into domain types.

use std::time::{Duration, Instant};

use framestep_api::{buttons_from_wire, model_from_wire, region_from_wire, v1};
use framestep_gameboy::MAX_FROZEN_BYTES;
use framestep_media::{Channels, DOWNSCALES, MAX_SCALE, Palette, RawFormat};
use framestep_monitor::{LagRule, PlaytestConfig, Trigger, WatchSpec};
use framestep_recording::Span;
use framestep_session::{Action, Claim, Outcome, Silence, SymbolSource, TaskSpec};
use framestep_symbols::{Assignment, Symbols, Variable};
use framestep_types::{Buttons, ContentHash, Digest, Input, SessionId, Tilt};
use serde_json::Value;
use tonic::metadata::MetadataMap;

use crate::{
    Caller, Limits, Owner, Refusal, RequestKey, Result, Right,
    catalog::{Asker, LoadedGame, Metadata, Page, PowerOn, RecordingLimits},
    limits::{check, within},
    sessions::{Capture, ConsoleSpec, ImageSpec, MemoryRange, RecordingSetup, SessionSpec},
};

pub(super) const MAX_NAME_BYTES: usize = 256;
pub(super) const MAX_TEXT_BYTES: usize = 4 << 10;
const MAX_INSTRUCTION_BYTES: usize = 64 << 10;
const MAX_LABELS: u64 = 32;
const MAX_READS: u64 = 256;
const MAX_RANGE_BYTES: u64 = 1 << 20;
const MAX_SYMBOL_FILES: u64 = 1_024;
/// Small enough that no recording's sum of them overflows a float.
const MAX_CLAIMED: f64 = 1e12;
const MAX_POKE_BYTES: u64 = 4 << 10;
/// Well within what the journal's reader takes, with the line's own levels around it.
const MAX_DATA_DEPTH: u64 = 32;

pub(super) fn text(field: &str, value: String, most: usize) -> Result<String> {
    check("text_bytes", most as u64, value.len() as u64, &format!("bytes of {field}"))?;
    Ok(value)
}

pub(super) fn name(field: &str, value: String) -> Result<String> {
    if value.trim().is_empty() {
        return Err(Refusal::invalid(format!("the {field} is empty")));
    }
    text(field, value, MAX_NAME_BYTES)
}

pub(super) fn choice<E: TryFrom<i32>>(field: &str, number: i32) -> Result<E> {
    E::try_from(number)
        .map_err(|_| Refusal::invalid(format!("{field} has the unknown value {number}")))
}

/// 0 stands for `default`.
pub(super) fn count(field: &str, value: u32, default: u32, most: u32) -> Result<u32> {
    match value {
        0 => Ok(default),
        _ if value <= most => Ok(value),
        _ => Err(Refusal::invalid(format!("{field} is {value}; use 1 to {most}"))),
    }
}

pub(super) fn hash(text: &str) -> Result<ContentHash> {
    Ok(text.parse()?)
}

/// `rest` is the request without the fields that may differ when it is sent again.
pub(super) fn request_key<M: prost::Name>(id: String, rest: &M) -> Result<Option<RequestKey>> {
    RequestKey::new(id, || Digest::of(&[M::NAME.as_bytes(), &rest.encode_to_vec()].concat()))
}

pub(super) fn page(size: u32, token: &str) -> Result<Page> {
    let after = (!token.is_empty()).then(|| token.parse()).transpose();
    let after = after.map_err(|_| {
        Refusal::invalid("page_token is not one that this list gave; start again without it")
    })?;
    Ok(Page { size: if size == 0 { 100 } else { size.min(1_000) as usize }, after })
}

/// When a step should stop so that its reply beats the call's deadline.
pub(super) fn deadline(metadata: &MetadataMap) -> Option<Instant> {
    let header = metadata.get("grpc-timeout")?.to_str().ok()?;
    let (digits, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    let timeout = unit.checked_mul(digits.parse().ok()?)?;
    Instant::now().checked_add(timeout - (timeout / 3).min(Duration::from_secs(2)))
}

pub(super) fn inputs(limits: &Limits, inputs: &[v1::Input]) -> Result<Vec<Input>> {
    if inputs.is_empty() {
        return Err(Refusal::invalid("a step needs at least one input, such as none:1"));
    }
    any_inputs(limits, inputs)
}

/// There may be none.
pub(super) fn any_inputs(limits: &Limits, inputs: &[v1::Input]) -> Result<Vec<Input>> {
    within!(limits.step_inputs, inputs.len(), "inputs in one step")?;
    let inputs = inputs.iter().map(|input| {
        within!(limits.input_frames, input.frames, "frames in one input")?;
        Ok(Input::try_from(input)?)
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    within!(limits.step_frames, Input::total_frames(&inputs), "frames in one step")?;
    Ok(inputs)
}

pub(super) fn image(options: Option<v1::ImageOptions>) -> Result<ImageSpec> {
    let v1::ImageOptions { format, scale, downscale } = options.unwrap_or_default();
    let scale = count("scale", scale, 1, MAX_SCALE)?;
    let downscale = downscale.max(1);
    if !DOWNSCALES.contains(&downscale) {
        return Err(Refusal::invalid(format!("downscale is {downscale}; use 1, 2, 4 or 8")));
    }
    let raw =
        |channels| ImageSpec::Raw(RawFormat { channels, downscale, palette: Palette::default() });
    Ok(match choice("the image format", format)? {
        v1::ImageFormat::Unspecified | v1::ImageFormat::Png => ImageSpec::Png { scale },
        v1::ImageFormat::Rgb => raw(Channels::Rgb),
        v1::ImageFormat::Grey => raw(Channels::Grey),
        v1::ImageFormat::ContactSheet => ImageSpec::ContactSheet,
        v1::ImageFormat::None => ImageSpec::None,
    })
}

pub(super) fn memory_range(range: &v1::MemoryRange) -> Result<MemoryRange> {
    check("range_bytes", MAX_RANGE_BYTES, range.length.into(), "bytes in one memory range")?;
    let bank = range.bank.map(|bank| {
        u16::try_from(bank).map_err(|_| Refusal::invalid(format!("there is no bank {bank}")))
    });
    Ok(MemoryRange {
        region: region_from_wire(range.region)?,
        bank: bank.transpose()?,
        offset: range.offset as usize,
        length: range.length as usize,
    })
}

pub(super) fn capture(limits: &Limits, symbols: &Symbols, capture: v1::Capture) -> Result<Capture> {
    within!(limits.samples, capture.sample_count, "samples")?;
    let reads = capture.variables.len() + capture.memory.len();
    check("reads", MAX_READS, reads as u64, "variables and memory ranges")?;
    let mut image = image(capture.image)?;
    if let (ImageSpec::Raw(format), Some(colours)) = (&mut image, capture.colours) {
        format.palette =
            Palette::choose(colours.pyboy, &colours.shades).map_err(Refusal::invalid)?;
    }
    let variable = |name: String| {
        symbols.variable(&name).map(|variable| (name, variable)).map_err(Refusal::expression)
    };
    Ok(Capture {
        samples: capture.sample_count,
        image: if capture.sample_count == 0 { ImageSpec::None } else { image },
        variables: capture.variables.into_iter().map(variable).collect::<Result<_>>()?,
        memory: capture.memory.iter().map(memory_range).collect::<Result<_>>()?,
        describe: None,
        partner: None,
    })
}

pub(super) fn watches(watches: Vec<v1::Watch>) -> Result<Vec<WatchSpec>> {
    let watch = |v1::Watch { name: given, trigger, capture }| {
        let trigger = match trigger {
            Some(v1::watch::Trigger::Changes(variable)) => {
                Trigger::Changes(name("watched variable", variable)?)
            }
            Some(v1::watch::Trigger::Reaches(symbol)) => {
                Trigger::Reaches(name("watched symbol", symbol)?)
            }
            None => return Err(Refusal::invalid("a watch needs either `changes` or `reaches`")),
        };
        let (Trigger::Changes(target) | Trigger::Reaches(target)) = &trigger;
        let name = if given.is_empty() { target.clone() } else { name("watch's name", given)? };
        Ok(WatchSpec { name, trigger, capture })
    };
    watches.into_iter().map(watch).collect()
}

pub(super) fn assignment(symbols: &Symbols, request: v1::PokeRequest) -> Result<Assignment> {
    let variable = symbols.variable(&request.target).and_then(Variable::in_memory);
    let variable = variable.map_err(Refusal::expression)?;
    let assignment = match request.content {
        Some(v1::poke_request::Content::Value(value)) => {
            symbols.assign(&variable, &value).map_err(Refusal::invalid)?
        }
        Some(v1::poke_request::Content::Data(data)) if !data.is_empty() => {
            Assignment::of_bytes(variable.location(), data.into())
        }
        _ => return Err(Refusal::invalid("a poke needs a value or at least one byte of data")),
    };
    check("poke_bytes", MAX_POKE_BYTES, assignment.size() as u64, "bytes in one poke")?;
    Ok(assignment)
}

pub(super) fn event(request: v1::AddEventRequest) -> Result<Action> {
    let json = text("event data", request.data_json, MAX_TEXT_BYTES)?;
    let not_an_object = |error| {
        Refusal::invalid(format!(
            "event data must be a JSON object, such as {{\"hp\": 3}}: {error}"
        ))
    };
    let data: serde_json::Map<_, _> = match json.trim() {
        "" => Default::default(),
        json => serde_json::from_str(json).map_err(not_an_object)?,
    };
    let levels = data.values().map(depth).max().unwrap_or(0);
    check("event_depth", MAX_DATA_DEPTH, levels, "levels of event data")?;
    Ok(Action::Event { name: name("event's name", request.name)?, data })
}

pub(super) fn claim(
    v1::ClaimRequest { tokens, cost, note, .. }: v1::ClaimRequest,
) -> Result<Action> {
    for (what, amount) in [("tokens", tokens as f64), ("cost", cost)] {
        if !(0.0..=MAX_CLAIMED).contains(&amount) {
            let message =
                format!("a claim's {what} must be from 0 to {MAX_CLAIMED:e}, not {amount}");
            return Err(Refusal::invalid(message));
        }
    }
    let note = text("the note", note, MAX_TEXT_BYTES)?;
    Ok(Action::Claim(Claim { tokens, cost, note }))
}

fn depth(value: &Value) -> u64 {
    let inner = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    1 + inner.unwrap_or(0)
}

pub(super) fn outcome(number: i32) -> Result<Option<Outcome>> {
    Ok(match choice("outcome", number)? {
        v1::Outcome::Unspecified => None,
        v1::Outcome::Passed => Some(Outcome::Passed),
        v1::Outcome::Failed => Some(Outcome::Failed),
        v1::Outcome::NeedsReview => Some(Outcome::NeedsReview),
        v1::Outcome::Cancelled => Some(Outcome::Cancelled),
    })
}

pub(super) fn right(number: i32) -> Result<Right> {
    match choice("right", number)? {
        v1::Right::Watch => Ok(Right::Watch),
        v1::Right::Play => Ok(Right::Play),
        v1::Right::Inspect => Ok(Right::Inspect),
        v1::Right::Unspecified => {
            Err(Refusal::invalid("a grant needs a right: watch, play or inspect"))
        }
    }
}

pub(super) fn asker<'a>(
    caller: &'a Caller,
    as_operator: bool,
    action: &str,
    id: &str,
) -> Result<Asker<'a>> {
    if as_operator {
        caller.operator(action, id).map(|_| Asker::Operator)
    } else {
        caller.owner().map(Asker::Owner)
    }
}

pub(super) fn recording_setup(
    limits: &Limits,
    options: v1::RecordingOptions,
) -> Result<RecordingSetup> {
    use v1::recording_options::LagRule as Wire;
    within!(limits.max_recording_frames, options.max_frames, "frames in a recording")?;
    within!(limits.max_recording_bytes, options.max_bytes, "bytes in a recording")?;
    let seconds = options.max_execution_ms.div_ceil(1000);
    within!(limits.max_recording_seconds, seconds, "seconds of execution in a recording")?;
    let or = |asked: u64, default: u64| if asked == 0 { default } else { asked };
    let usual = PlaytestConfig::default();
    Ok(RecordingSetup {
        name: text("the recording's name", options.name, MAX_NAME_BYTES)?,
        limits: RecordingLimits {
            frames: or(options.max_frames, limits.recording_frames),
            bytes: or(options.max_bytes, limits.recording_bytes),
            execution: Duration::from_millis(or(
                options.max_execution_ms,
                limits.recording_seconds * 1000,
            )),
        },
        keep_pictures: !options.omit_pictures,
        playtest: PlaytestConfig {
            sample_every: count(
                "sample_every",
                options.sample_every,
                usual.sample_every,
                PlaytestConfig::MAX_SAMPLE_EVERY,
            )?,
            lag_rule: match options.lag_rule {
                None => usual.lag_rule,
                Some(Wire::FrameCounter(variable)) => LagRule::Counter(variable),
                Some(Wire::MainLoop(symbol)) => LagRule::MainLoop(symbol),
            },
            counters: options.counters,
        },
        clip_every: count("clip_every", options.clip_every, 4, 3_600)?,
    })
}

fn task(limits: &Limits, task: v1::Task) -> Result<TaskSpec> {
    within!(limits.max_ttl_seconds, task.silence_ms.div_ceil(1000), "seconds of silence")?;
    let usual = Silence::default();
    let limit_ms = if task.silence_ms == 0 { usual.limit_ms } else { task.silence_ms };
    let silence = Silence { limit_ms, forfeits: task.silence_forfeits };
    let allowed = buttons_from_wire(&task.allowed_buttons)?;
    let given =
        |expression: String| Some(expression).filter(|expression| !expression.trim().is_empty());
    Ok(TaskSpec {
        name: text("the task's name", task.name, MAX_NAME_BYTES)?,
        instructions: text("instructions", task.instructions, MAX_INSTRUCTION_BYTES)?,
        allowed: if allowed.is_empty() { Buttons::ALL } else { allowed },
        frame_budget: Some(task.frame_budget).filter(|&budget| budget > 0),
        score: given(task.score),
        reward: given(task.reward),
        done: given(task.done),
        allow_describe: task.allow_describe,
        silence: Some(silence).filter(|&silence| silence != usual),
    })
}

/// A resend may wait for less than the original did.
pub(super) fn without_wait(options: &mut Option<v1::SessionOptions>) -> v1::SessionOptions {
    let given = options.clone().unwrap_or_default();
    *options = Some(v1::SessionOptions { wait_ms: 0, ..given.clone() });
    given
}

/// 0 stands for the node's default.
pub(super) fn ttl(limits: &Limits, ttl_ms: u64) -> Result<Duration> {
    within!(limits.max_ttl_seconds, ttl_ms.div_ceil(1000), "seconds of lease")?;
    Ok(Duration::from_millis(if ttl_ms == 0 { limits.ttl_seconds * 1000 } else { ttl_ms }))
}

pub(super) fn symbol_sources(files: Vec<v1::SymbolFile>) -> Result<Vec<SymbolSource>> {
    check("symbol_files", MAX_SYMBOL_FILES, files.len() as u64, "symbol files")?;
    let source = |file: v1::SymbolFile| {
        Ok(SymbolSource {
            name: text("a file name", file.name, MAX_NAME_BYTES)?,
            sha256: hash(&file.sha256)?,
        })
    };
    files.into_iter().map(source).collect()
}

/// Of one console.
pub(super) fn power_on(
    loaded: &LoadedGame,
    model: i32,
    save: &[u8],
    clock_seconds: Option<u64>,
    ram_seed: Option<u64>,
) -> Result<PowerOn> {
    let model = model_from_wire(model)?.unwrap_or(loaded.game.rom.info().default_model());
    let save = (!save.is_empty()).then(|| save.to_vec());
    Ok(PowerOn { model, save, clock_seconds, ram_seed, partner: None })
}

fn console_spec(
    limits: &Limits,
    options: v1::PartnerOptions,
) -> Result<(ConsoleSpec, Vec<SymbolSource>)> {
    check("frozen_bytes", MAX_FROZEN_BYTES as u64, options.freeze.len() as u64, "frozen values")?;
    let spec = ConsoleSpec {
        watches: watches(options.watches)?,
        listen: options.listen,
        freeze: options.freeze,
        route: any_inputs(limits, &options.start_inputs)?,
        task: options.task.map(|given| task(limits, given)).transpose()?,
    };
    Ok((spec, symbol_sources(options.symbol_files)?))
}

/// The spec, and the symbol files that the options name for each console.
pub(super) fn session_spec(
    limits: &Limits,
    owner: &Owner,
    request: Option<RequestKey>,
    count: u64,
    options: v1::SessionOptions,
) -> Result<(SessionSpec, [Vec<SymbolSource>; 2])> {
    within!(limits.wait_seconds, options.wait_ms.div_ceil(1000), "seconds of waiting for room")?;
    check("labels", MAX_LABELS, options.labels.len() as u64, "labels")?;
    let v1::SessionOptions { symbol_files, watches, task, listen, freeze, start_inputs, .. } =
        options;
    let own = v1::PartnerOptions { symbol_files, watches, task, listen, freeze, start_inputs };
    let (first, symbols) = console_spec(limits, own)?;
    let (second, partner_symbols) = console_spec(limits, options.partner.unwrap_or_default())?;
    let label = |(key, value)| {
        Ok((name("label's key", key)?, text("a label's value", value, MAX_NAME_BYTES)?))
    };
    let spec = SessionSpec {
        owner: owner.clone(),
        request,
        count,
        wait: Duration::from_millis(options.wait_ms),
        ttl: ttl(limits, options.ttl_ms)?,
        labels: options.labels.into_iter().map(label).collect::<Result<_>>()?,
        recording: options.recording.map(|options| recording_setup(limits, options)).transpose()?,
        consoles: [first, second],
    };
    Ok((spec, [symbols, partner_symbols]))
}

pub(super) fn span(range: &v1::FrameRange) -> Span {
    Span { from: range.from_frame, to: range.to_frame }
}

/// Narrows a list to one owner's objects, one session's, or both.
pub(super) struct Filter<'a> {
    owner: Option<&'a Owner>,
    session: Option<SessionId>,
}

impl<'a> Filter<'a> {
    pub fn new(caller: &'a Caller, mine: bool, session: &str) -> Result<Self> {
        let session = (!session.is_empty()).then(|| session.parse()).transpose()?;
        Ok(Self { owner: mine.then(|| caller.owner()).transpose()?, session })
    }

    pub fn passes(&self, meta: &Metadata, session: &Option<SessionId>) -> bool {
        self.owner.is_none_or(|owner| *owner == meta.owner)
            && (self.session.is_none() || self.session == *session)
    }
}

pub fn tilt(x: f64, y: f64) -> Result<Tilt, Refusal> {
    Tilt::from_gravities([x, y]).map_err(Refusal::invalid)
}
