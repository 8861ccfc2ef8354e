//! Looking at the game's code: `instructions`, `disassemble` and `hit`.

use clap::{builder::NonEmptyStringValueParser, value_parser};
use framestep_toolkit::{
    sources::Sources,
    text::{backtrace, instructions, listing, searched, section},
};

use crate::{prelude::*, subject::SubjectArgs};

#[derive(clap::Args)]
pub struct Instructions {
    #[command(flatten)]
    subject: SubjectArgs,
    /// Both ends are included [default: the last frame]
    #[arg(long, value_name = "FROM..TO", value_parser = parse::frames)]
    frames: Option<v1::FrameRange>,
    /// Only this function's own instructions
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    function: Option<String>,
    /// The most to list, up to 10000
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000))]
    limit: u32,
    /// Pass over this many first
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,
}

impl Instructions {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let request = v1::ListInstructionsRequest {
            frames: self.frames,
            function: self.function.unwrap_or_default(),
            max_instructions: self.limit,
            skip: self.skip,
            ..Default::default()
        };
        let reply = self.subject.open(context).await?.ask(request).await?;

        let listed = &reply.instructions;
        let frames = listed.chunk_by(|one, next| one.frame == next.frame).map(|frame| {
            section(&format!("frame {}", frame[0].frame), &lines(instructions(frame)))
        });
        let next_page = self.skip.saturating_add(listed.len() as u64);
        let text = lines([
            lines(frames),
            when(
                listed.is_empty(),
                "no such instructions ran; --frames FROM..TO looks at other frames",
            ),
            when(reply.truncated, format!("more ran; for the next ones, add --skip {next_page}")),
        ]);
        let json = fields!(reply; instructions: json::each(listed, json::instruction), truncated);
        Ok(Output::new(json, text))
    }
}

#[derive(clap::Args)]
pub struct Disassemble {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A symbol, an address or a line: 'main+$1F', 01:4A20, player.c:42 [default: where PC is]
    place: Option<String>,
    /// How many instructions before the place
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(..=1000))]
    before: u32,
    /// How many from the place on
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u32).range(..=1000))]
    after: u32,
    /// For code in RAM, and for PC [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
}

impl Disassemble {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let investigation = self.subject.open(context).await?;
        let request = v1::DisassembleRequest {
            place: self.place.unwrap_or_default(),
            before: Some(self.before),
            after: Some(self.after),
            frame: self.frame,
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;
        let json = json!({
            "place": reply.place.as_ref().map(json::place),
            "instructions": json::each(&reply.instructions, json::instruction),
        });
        Ok(Output::new(json, lines(listing(&reply, &investigation.sources))))
    }
}

#[derive(clap::Args)]
pub struct Hit {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A symbol, an address or a line: hurt_player, 01:4A20, player.c:42
    #[arg(required_unless_present = "when", value_parser = NonEmptyStringValueParser::new())]
    place: Option<String>,
    /// Count only the times at which this holds; with no place, each time that it becomes true
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    when: Option<String>,
    /// Which time to show; exit 1 if there were fewer
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    nth: u64,
    /// Count only in these frames, both ends included [default: all]
    #[arg(long, value_name = "FROM..TO", value_parser = parse::frames)]
    frames: Option<v1::FrameRange>,
    /// Show a variable's value at that time
    #[arg(long, value_name = "VARIABLE")]
    read: Vec<String>,
}

impl Hit {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let investigation = self.subject.open(context).await?;
        let request = v1::FindHitRequest {
            frames: self.frames,
            place: self.place.unwrap_or_default(),
            condition: self.when.unwrap_or_default(),
            nth: self.nth,
            variables: self.read,
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;

        let frames = searched(reply.searched.as_ref());
        let text = match &reply.hit {
            Some(hit) => describe(hit, reply.hits, &investigation.sources),
            None if reply.hits == 0 => format!("no hit in {frames}"),
            None => format!("only {} in {frames}", count(reply.hits, "hit")),
        };
        let hit = reply.hit.as_ref().map(|hit| {
            fields!(
                hit; frame, scanline, at: hit.at.as_ref().map(json::place), registers: hit.registers.as_ref().map(json::registers),
                variables: json::variables(&hit.variables), backtrace: json::each(&hit.backtrace, json::place),
                instructions: json::each(&hit.instructions, json::instruction),
            )
        });
        let json =
            fields!(reply; hit: hit, hits, searched: json::searched(reply.searched.as_ref()));
        Ok(Output::new(json, text).exit(Exit::check(reply.hit.is_some())))
    }
}

fn describe(hit: &v1::Hit, nth: u64, sources: &Sources) -> String {
    lines([
        format!("hit {nth}, in frame {} on scanline {}", hit.frame, hit.scanline),
        hit.registers.as_ref().map(text::registers).unwrap_or_default(),
        text::values(&hit.variables),
        section("backtrace", &backtrace(&hit.backtrace, sources)),
        section("last instructions, and the next", &lines(instructions(&hit.instructions))),
    ])
}
