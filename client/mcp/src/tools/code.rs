//! Looking at the game's code, and running a piece of it.

use std::collections::BTreeMap;

use framestep_client::v1::assignment::Content;
use framestep_toolkit::{
    debug::Investigation,
    text::{instructions, listing},
};

use crate::{arguments::Operand, prelude::*, subject::question};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Hit,
    Instructions,
    Disassembly,
}

question! {
    /// By replay: a breakpoint in the past (hit), the instructions that ran, or a disassembly.
    ///
    /// A hit has the registers, variables and backtrace at the nth time that a place was reached or
    /// a condition held.
    pub struct Code {
        view: View,
        /// hit, disassembly: as in main+$1F, 01:4A20 or player.c:42. For disassembly the default is PC.
        place: Option<String>,
        /// hit: count only the times at which it holds; with no place, each time that it becomes true.
        condition: Option<String>,
        /// hit. Default 1.
        nth: Option<Within<1, { u32::MAX }>>,
        /// hit: variables to read there.
        variable_names: Option<Vec<String>>,
        /// hit: default the first. instructions: default toFrame.
        from_frame: Option<u64>,
        /// Default: the last. disassembly takes PC and code in RAM from its end.
        to_frame: Option<u64>,
        /// instructions: only this function's own.
        function: Option<String>,
        /// instructions: how many to pass over first.
        skip: Option<u64>,
        /// instructions: default 50. disassembly: from the place on, default 16.
        limit: Option<Within<1, 250>>,
        /// disassembly: instructions before the place. Default 8.
        before: Option<Within<0, 500>>,
    }
}

impl Code {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let investigation = self.subject().open(call.server).await?;
        let answer = async {
            match self.view {
                View::Hit => self.hit(&investigation).await,
                View::Instructions => self.instructions(&investigation).await,
                View::Disassembly => self.disassembly(&investigation).await,
            }
        };
        call.unless_cancelled(answer).await.map(Output::new)
    }

    fn frames(&self) -> Option<v1::FrameRange> {
        Some(v1::FrameRange { from_frame: self.from_frame, to_frame: self.to_frame })
    }

    async fn hit(self, investigation: &Investigation) -> Result<Value> {
        required(self.place.as_ref().or(self.condition.as_ref()), "place or condition", "hit")?;
        let request = v1::FindHitRequest {
            frames: self.frames(),
            place: self.place.unwrap_or_default(),
            condition: self.condition.unwrap_or_default(),
            nth: or(self.nth, 1).into(),
            variables: self.variable_names.unwrap_or_default(),
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;
        let sources = &investigation.sources;
        let hit = reply.hit.as_ref().map(|hit| {
            fields!(
                hit; frame, scanline, at: views::place(hit.at.as_ref(), sources), registers: views::registers(hit.registers.as_ref()),
                variables: json::variables(&hit.variables), backtrace: views::backtrace(&hit.backtrace),
                instructions: views::last_instructions(&hit.instructions),
            )
        });
        Ok(
            fields!(reply; found: hit.is_some(), hits, hit: hit, searched: views::searched(reply.searched.as_ref())),
        )
    }

    async fn instructions(self, investigation: &Investigation) -> Result<Value> {
        let skip = self.skip.unwrap_or(0);
        let request = v1::ListInstructionsRequest {
            frames: self.frames(),
            function: self.function.unwrap_or_default(),
            max_instructions: or(self.limit, 50),
            skip,
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;
        let frames = reply.instructions.chunk_by(|one, next| one.frame == next.frame);
        let frame = |ran: &[v1::Instruction]| json!({"frame": ran[0].frame, "instructions": instructions(ran)});
        let next_skip = skip.saturating_add(reply.instructions.len() as u64);
        Ok(
            json!({"frames": frames.map(frame).collect::<Value>(), "nextSkip": reply.truncated.then_some(next_skip)}),
        )
    }

    async fn disassembly(self, investigation: &Investigation) -> Result<Value> {
        let request = v1::DisassembleRequest {
            place: self.place.unwrap_or_default(),
            before: self.before.map(|before| before.0),
            after: self.limit.map(|limit| limit.0),
            frame: self.to_frame,
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;
        let sources = &investigation.sources;
        Ok(
            json!({"place": views::place(reply.place.as_ref(), sources), "listing": listing(&reply, sources)}),
        )
    }
}

question! {
    /// Run one routine on a copy, to test it or time it.
    ///
    /// Gives the registers, variables and machine cycles at its return. The session does not
    /// change.
    pub struct CallRoutine {
        /// A symbol or an address.
        routine: String,
        /// As in {"a": 5, "hl": "wBuffer"}. The others keep what they held.
        registers: Option<BTreeMap<String, Operand>>,
        /// Variables to write first, as in {"score": 300}.
        set: Option<BTreeMap<String, Operand>>,
        /// Bytes to write after those, in hex, as in {"wBuffer": "01ff00"}.
        set_bytes: Option<BTreeMap<String, String>>,
        /// The arguments just above the return address, in hex.
        stack: Option<String>,
        /// Read as it returns, as in score or $C0A0:u8[16].
        variable_names: Option<Vec<String>>,
        /// For a routine that waits for one. Default false.
        interrupts: Option<bool>,
        /// Give up after so many. Default 60.
        max_frames: Option<Within<1, 3600>>,
        /// The machine is copied at its end. Default: the last.
        frame: Option<u64>,
    }
}

fn bytes(argument: &str, digits: &str) -> Result<bytes::Bytes> {
    let advice = || format!("{argument} takes two hex digits for each byte, as in 01ff00");
    hex::decode(digits.replace(' ', "")).map(Into::into).map_err(|_| Problem::invalid(advice()))
}

impl CallRoutine {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let investigation = self.subject().open(call.server).await?;
        let mut assignments = Vec::new();
        for (target, value) in self.set.unwrap_or_default() {
            assignments
                .push(v1::Assignment { target, content: Some(Content::Value(value.into())) });
        }
        for (target, digits) in self.set_bytes.unwrap_or_default() {
            let content = Some(Content::Data(bytes("setBytes", &digits)?));
            assignments.push(v1::Assignment { target, content });
        }
        let registers = self.registers.into_iter().flatten();
        let request = v1::CallRoutineRequest {
            routine: self.routine,
            frame: self.frame,
            registers: registers.map(|(name, value)| (name, value.into())).collect(),
            assignments,
            stack: bytes("stack", &self.stack.unwrap_or_default())?,
            interrupts: self.interrupts == Some(true),
            max_frames: or(self.max_frames, 0),
            variables: self.variable_names.unwrap_or_default(),
            ..Default::default()
        };
        let reply = call.unless_cancelled(investigation.ask(request)).await?;
        let faults =
            json::each(&reply.faults, |fault| views::fault_in_full(fault, &investigation.sources));
        let timed_out = !reply.returned && reply.faults.iter().all(|fault| !fault.is_error);
        Ok(Output::new(fields!(
            reply; returned, cycles, registers: views::registers(reply.registers.as_ref()),
            variables: json::variables(&reply.variables), faults: (!reply.faults.is_empty()).then_some(faults),
            next: timed_out.then_some("It ran out of frames. Raise maxFrames, or if it waits for an interrupt, pass interrupts:true."),
        )))
    }
}
