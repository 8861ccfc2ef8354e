use clap::value_parser;
use framestep_client::v1::assignment::Content;
use framestep_toolkit::{memory, text::fault_in_full};

use crate::{prelude::*, subject::SubjectArgs};

/// Spelled so that clap takes it for one value.
type Bytes = std::vec::Vec<u8>;

#[derive(clap::Args)]
pub struct Call {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A symbol or an address; its ROM bank is mapped for it
    routine: String,
    /// Set a register first, to a number or a symbol's address: a=5, hl=wBuffer
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse::label)]
    register: Vec<(String, String)>,
    /// Write a variable or an address first: score=300
    #[arg(long, value_name = "VARIABLE=VALUE", value_parser = parse::label)]
    poke: Vec<(String, String)>,
    /// Write bytes from a variable or an address on, after any --poke: wBuffer=01ff00
    #[arg(long, value_name = "VARIABLE=HEX", value_parser = bytes_at)]
    poke_bytes: Vec<(String, Bytes)>,
    /// The arguments that lie just above the return address, as bytes
    #[arg(long, value_name = "HEX", value_parser = parse::bytes)]
    stack: Option<Bytes>,
    /// Show a variable's value as it returns
    #[arg(long, value_name = "VARIABLE")]
    read: Vec<String>,
    /// Show bytes as it returns: 0xC0A0:16
    #[arg(long, value_name = "[BANK:]ADDRESS:LENGTH", value_parser = range)]
    memory: Vec<v1::MemoryRange>,
    /// Copy the machine at the end of this frame [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// Enable interrupts, for a routine that waits for one; their time then counts
    #[arg(long)]
    interrupts: bool,
    /// Give up after this many frames, and exit 1
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=3600))]
    max_frames: u32,
}

fn bytes_at(text: &str) -> Result<(String, Bytes), String> {
    let (target, digits) = parse::label(text)?;
    Ok((target, parse::bytes(&digits)?))
}

fn range(text: &str) -> Result<v1::MemoryRange, String> {
    let numbers = text.split(':').map(parse::number).collect::<Result<Vec<_>, _>>()?;
    let range = match numbers[..] {
        [address, length] => memory::range(None, address, length, None),
        [bank, address, length] => memory::range(None, address, length, Some(bank)),
        _ => return Err("write ADDRESS:LENGTH, as in 0xC0A0:16".into()),
    };
    range.map_err(|error| error.to_string())
}

impl Call {
    fn request(&self) -> v1::CallRoutineRequest {
        let values =
            self.poke.iter().map(|(target, value)| (target, Content::Value(value.clone())));
        let bytes = self
            .poke_bytes
            .iter()
            .map(|(target, data)| (target, Content::Data(data.clone().into())));
        let assignments = values.chain(bytes).map(|(target, content)| v1::Assignment {
            target: target.clone(),
            content: Some(content),
        });
        v1::CallRoutineRequest {
            routine: self.routine.clone(),
            frame: self.frame,
            registers: self.register.iter().cloned().collect(),
            assignments: assignments.collect(),
            stack: self.stack.clone().unwrap_or_default().into(),
            interrupts: self.interrupts,
            max_frames: self.max_frames,
            variables: self.read.clone(),
            memory: self.memory.clone(),
            ..Default::default()
        }
    }

    pub async fn run(self, context: &Context) -> Result<Output> {
        let investigation = self.subject.open(context).await?;
        let reply = investigation.ask(self.request()).await?;

        let has_failed = reply.faults.iter().any(|fault| fault.is_error);
        let cycles = count(reply.cycles, "machine cycle");
        let outcome = if reply.returned {
            format!("returned after {cycles}")
        } else if has_failed {
            format!("did not return: it went wrong within {cycles}")
        } else {
            let frames = count(self.max_frames.into(), "frame");
            let advice = when(!self.interrupts, "; if it waits for an interrupt, add --interrupts");
            format!("did not return within {frames}{advice}")
        };
        let dumps = self.memory.iter().zip(&reply.memory);
        let text = lines([
            format!("{} {outcome}", self.routine),
            reply.registers.as_ref().map(text::registers).unwrap_or_default(),
            text::values(&reply.variables),
            lines(dumps.map(|(range, bytes)| text::hex_dump(range.offset as usize, bytes))),
            lines(reply.faults.iter().map(|fault| fault_in_full(fault, &investigation.sources))),
        ]);
        let json = fields!(
            reply; returned, cycles, registers: reply.registers.as_ref().map(json::registers),
            variables: json::variables(&reply.variables), memory: reply.memory.iter().map(hex::encode).collect::<Vec<_>>(),
            faults: json::each(&reply.faults, json::fault),
        );
        Ok(Output::new(json, text).exit(Exit::check(reply.returned && !has_failed)))
    }
}
