//! A finding as the API gives it, with a sentence in plain words.

use framestep_api::v1;
use framestep_monitor::{ErrorKind, Level, Verdict};
use framestep_types::Location;

use super::{
    finding::{Finding, Obstacle, Through, Wait, What},
    shadow::ByteWrite,
};
use crate::{calls::Site, names::Names};

pub(super) fn fault(finding: &Finding, names: Names) -> v1::Fault {
    let fatal_instruction = finding.ending.and_then(|(_, instruction)| instruction);
    let instructions = finding.scene.instructions.iter().chain(&fatal_instruction);
    v1::Fault {
        kind: finding.what.kind().into(),
        is_error: finding.level == Level::Error,
        frame: finding.frame,
        at: Some(names.place(finding.at)),
        backtrace: names.backtrace(&finding.scene.site),
        instructions: instructions.map(|executed| names.executed(executed)).collect(),
        sentence: Words { names }.sentence(finding),
        cause: Some(names.place(finding.cause.at)),
        cause_frame: finding.cause.frame,
        cause_backtrace: names.backtrace(&finding.cause),
        cause_is_certain: finding.cause_is_certain,
        runtime_error: finding.ending.map_or("", |(kind, _)| kind.name()).into(),
        last_write: finding.last_write.as_ref().map(|write| memory_write(write, names)),
        ..Default::default()
    }
}

fn memory_write(write: &ByteWrite, names: Names) -> v1::MemoryWrite {
    v1::MemoryWrite {
        frame: write.frame,
        from_json: write.from.to_string(),
        to_json: write.to.to_string(),
        at: write.site.as_ref().map(|site| names.place(site.at)),
        backtrace: write.site.iter().flat_map(|site| names.backtrace(site)).collect(),
        by: if write.site.is_some() { v1::Writer::Cpu } else { v1::Writer::Poke }.into(),
        target: Some(names.data_place(write.target)),
    }
}

struct Words<'a> {
    names: Names<'a>,
}

impl Words<'_> {
    /// `update_player (player.c:42)`, `Player.update+$3` or `the code at 01:4A20`.
    fn code(&self, at: Location) -> String {
        match self.names.place(at) {
            v1::Place { symbol, .. } if symbol.is_empty() => format!("the code at {at}"),
            v1::Place { symbol, line: 0, .. } => symbol,
            v1::Place { function, file, line, .. } => format!("{function} ({file}:{line})"),
        }
    }

    /// A routine that works for others is named with the call that it had from the function of
    /// `scene`, or if it has no lines, from the nearest that has.
    fn site(&self, site: &Site, scene: &Site) -> String {
        let names = self.names;
        let function = names.function(scene.at);
        let caller = site
            .outwards()
            .find(|outer| function.is_some() && names.function(outer.at) == function)
            .filter(|outer| outer.at != site.at)
            .or_else(|| site.outwards().find(|outer| names.symbols.line_at(outer.at).is_some()));
        match caller.filter(|caller| caller.at != site.at) {
            Some(caller) => {
                format!("{} as called from {}", self.code(site.at), self.code(caller.at))
            }
            None => self.code(site.at),
        }
    }

    /// What writes may be a copy routine, so unless it has a line, its caller is named too.
    fn writer(&self, site: &Site) -> String {
        let has_line = self.names.symbols.line_at(site.at).is_some();
        self.site(site, site.caller().filter(|_| !has_line).as_ref().unwrap_or(site))
    }

    fn function(&self, at: Location) -> String {
        self.names.function(at).map_or_else(|| format!("the routine at {at}"), Into::into)
    }

    fn data(&self, at: Location) -> String {
        self.names.data_name(at).unwrap_or_else(|| format!("${:04X}", at.address))
    }

    fn sentence(&self, finding: &Finding) -> String {
        let mut sentence = self.what(finding);
        if let Some(write) = &finding.last_write {
            let by = write.site.as_ref().map_or("a poke".into(), |site| self.writer(site));
            // One byte of a pointer or a wider number says little.
            let size =
                self.names.symbols.variable_at(write.target).and_then(|variable| variable.size);
            let is_wide = size.is_some_and(|size| size > 1)
                || matches!(
                    finding.what,
                    What::BadJump { through: Through::Pointer(_), .. }
                        | What::CallIntoWrongBank { .. }
                );
            let value = if is_wide { String::new() } else { format!(" to {}", write.to) };
            let target = self.data(write.target);
            sentence += &format!(" {target} was last set{value} in frame {} by {by}.", write.frame);
        }
        if let Some((kind, _)) = finding.ending
            && !matches!(finding.what, What::Runtime(_) | What::Hang { .. })
            && kind.is_fatal()
        {
            sentence += &format!(" Then {}, in {}.", kind.explanation(), self.code(finding.at));
        }
        if !finding.cause_is_certain {
            sentence += " This cause is likely, not certain.";
        }
        sentence
    }

    fn what(&self, finding: &Finding) -> String {
        let cause = match finding.what {
            What::ReturnAddressOverwritten { to: None } | What::FetchDuringDma => {
                self.writer(&finding.cause)
            }
            _ => self.site(&finding.cause, &finding.scene.site),
        };
        let routine = self.function(finding.scene.site.at);
        match finding.what {
            What::ReturnAddressOverwritten { to: None } => {
                format!("A write in {cause} overwrote a return address on the stack.")
            }
            What::HaltBug => format!(
                "Interrupts were off since {cause}, and one was pending at the HALT in {routine}, so the CPU read the next byte twice."
            ),
            What::FetchDuringDma => format!(
                "A write in {cause} started an OAM DMA while the CPU ran outside HRAM, so it fetched the wrong bytes."
            ),
            What::BadJump { to, through: Through::PastTable { table, index } } => {
                let picked = index
                    .map(|index| format!(" that {} picks", self.data(index)))
                    .unwrap_or_default();
                let table = self.names.symbols.label_at(table).unwrap_or_default();
                format!(
                    "A jump in {cause} went to {to} through an entry{picked} past the end of {table}."
                )
            }
            What::ReturnAddressOverwritten { to: Some(to) } => {
                format!(
                    "A write in {cause} overwrote the return address of {routine}, which returned to {to}."
                )
            }
            What::PushNotPopped { to } => {
                format!(
                    "A push in {cause} was never popped, so {routine} took it for its return address and went to {to}."
                )
            }
            What::ReturnAddressPopped { to } => {
                format!(
                    "One pop too many in {cause} took the return address, so {routine} returned to {to}."
                )
            }
            What::NothingToReturnTo { to } => {
                format!("A return in {cause} had no call to return from, and went to {to}.")
            }
            What::CallIntoWrongBank { to } => {
                format!(
                    "A call in {cause} went to ${:04X} with bank {} mapped{}.",
                    to.address,
                    to.bank,
                    self.rivals(to)
                )
            }
            What::BankSwitchedAway { bank, to } => format!(
                "A write in {cause} mapped bank {} while code in bank {bank} was not finished, which went on at {to}.",
                to.bank
            ),
            What::BadJump { to, through } => {
                let through = match through {
                    Through::Address => String::new(),
                    Through::Pointer(None) => " through a bad pointer".into(),
                    Through::Pointer(Some(pointer)) => {
                        format!(" through the pointer in {}", self.data(pointer))
                    }
                    Through::Table(None) | Through::PastTable { .. } => {
                        " through a bad table entry".into()
                    }
                    Through::Table(Some(index)) => {
                        format!(" through the table entry that {} picks", self.data(index))
                    }
                };
                format!("A jump in {cause} went{through} to {to}, where no routine begins.")
            }
            What::RanOff => format!(
                "A return or a jump is missing in {cause}, so the CPU ran on into what comes next."
            ),
            What::StackOverflow { into, out_of_ram, bytes, calls } => {
                let reached = if out_of_ram {
                    format!("out of RAM, at ${:04X}", into.address)
                } else {
                    format!("into {}", self.data(into))
                };
                let why = match calls {
                    0 => format!("{cause} took the most of it"),
                    _ => format!("the call in {cause} was open {calls} times over"),
                };
                format!("The stack grew to {bytes} bytes and ran {reached}: {why}.")
            }
            What::StackUnderflow { top } => format!(
                "More was taken off the stack than was put on it, last in {cause}: it climbed past its start at ${top:04X}."
            ),
            What::ReadBeforeWrite { byte } => format!(
                "A read in {cause} used {} before the game had written it. On a console it starts with any value.",
                self.data(byte)
            ),
            What::Hang { wait, verdict, since } => self.hang(finding, wait, verdict, since),
            What::Runtime(ErrorKind::Assert) => {
                format!("An assert failed in {}.", self.code(finding.cause.at))
            }
            What::Runtime(kind) => {
                format!("In {cause}, {}.", kind.explanation())
            }
        }
    }

    /// What lies at that address in other banks.
    fn rivals(&self, to: Location) -> String {
        let rivals = self
            .names
            .symbols
            .code_labels_at(to.address)
            .filter(|&(bank, name)| bank != to.bank && !name.contains('.'));
        let rivals: Vec<_> =
            rivals.take(4).map(|(bank, name)| format!("{name} is in bank {bank}")).collect();
        match rivals.len() {
            1..4 => format!(", but {}", rivals.join(" and ")),
            _ => ", which has no routine there".into(),
        }
    }

    fn hang(&self, finding: &Finding, wait: Wait, verdict: Verdict, since: u64) -> String {
        let place = self.site(&finding.scene.site, &finding.scene.site);
        let (state, obstacle) = match wait {
            Wait::Sleep(obstacle) => {
                (format!("sleeps in {place} and no interrupt wakes it"), obstacle)
            }
            Wait::Loop { on: Some(on), obstacle } if verdict != Verdict::Idle => {
                (format!("loops in {place} waiting on {}", self.data(on)), obstacle)
            }
            Wait::Loop { obstacle, .. } => {
                (format!("loops in {place} and does not leave"), obstacle)
            }
            Wait::Busy => (format!("keeps busy in {place}, and does so for another minute"), None),
        };
        let cause = self.site(&finding.cause, &finding.cause);
        let why = match obstacle {
            Some(Obstacle::LcdOff) => format!(": {cause} turned the LCD off"),
            Some(Obstacle::InterruptsDisabled) => format!(": {cause} left interrupts disabled"),
            Some(Obstacle::InterruptMasked) => format!(": {cause} cleared its interrupt in IE"),
            Some(Obstacle::WrongInterrupts(enabled)) => {
                format!(": {cause} set IE to ${enabled:02X}")
            }
            Some(Obstacle::InsideHandler) => {
                format!(": {cause} runs inside an interrupt handler, so no other can come")
            }
            None => String::new(),
        };
        let doubt = match verdict {
            Verdict::Stuck => "",
            Verdict::Idle => " It has no way out, so this may be a deliberate ending.",
            Verdict::Waiting => " It may yet go on.",
        };
        let silence = match since {
            0 => "It has never read the pad".into(),
            _ => format!("It has not read the pad since frame {since}"),
        };
        format!("The game {state}{why}. {silence}.{doubt}")
    }
}
