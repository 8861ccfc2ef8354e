//! Places, instructions and values as the API gives them, in the game's own words.

use framestep_api::v1;
use framestep_gameboy::{Flow, Instruction, View};
use framestep_monitor::MachineMemory;
use framestep_session::Game;
use framestep_symbols::{Reading, Symbols, Variable, canonical, register_name};
use framestep_types::{Location, Registers};

use crate::{DebugError, Result, calls::Site, tracker::Executed};

const MAX_VARIABLES: usize = 256;
/// A deeper backtrace keeps this many of its innermost and outermost calls.
const BACKTRACE_ENDS: (usize, usize) = (48, 16);

#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub symbols: &'a Symbols,
    pub rom: &'a [u8],
}

impl<'a> Names<'a> {
    pub fn of(game: &'a Game) -> Self {
        Self { symbols: &game.symbols, rom: game.rom.bytes() }
    }

    pub fn function(self, at: Location) -> Option<&'a str> {
        self.symbols.code_at(at, self.rom).map(|place| place.function())
    }

    pub fn place(self, at: Location) -> v1::Place {
        let code = self.symbols.code_at(at, self.rom);
        let line = self.symbols.line_at(at);
        v1::Place {
            bank: at.bank.into(),
            address: at.address.into(),
            symbol: code.map(|code| code.to_string()).unwrap_or_default(),
            function: code.map(|code| code.function().into()).unwrap_or_default(),
            file: line.as_ref().map(|line| line.file.into()).unwrap_or_default(),
            line: line.map_or(0, |line| line.line),
        }
    }

    /// The variable or the hardware register that holds a byte.
    pub fn data_name(self, at: Location) -> Option<String> {
        if let Some(register) = register_name(at.address) {
            return Some(register.into());
        }
        let variable = self.symbols.variable_at(at)?;
        Some(match at.address - variable.start.address {
            0 => variable.name.into(),
            distance => format!("{}+${distance:X}", variable.name),
        })
    }

    pub fn data_place(self, at: Location) -> v1::Place {
        let symbol = self.data_name(at).unwrap_or_default();
        v1::Place { bank: at.bank.into(), address: at.address.into(), symbol, ..Default::default() }
    }

    /// `site`, then each call that led to it. An interrupt shows as its vector, and so does a
    /// routine that was called and then jumped on.
    pub fn backtrace(self, site: &Site) -> Vec<v1::Place> {
        let mut places = vec![self.place(site.at)];
        let mut inner = site.at;
        let depth = site.calls().count();
        let (innermost, outermost) = BACKTRACE_ENDS;
        for (index, call) in site.calls().enumerate() {
            if index < innermost || index + outermost >= depth {
                let is_left = self.function(call.target) != self.function(inner);
                if is_left && self.function(call.target).is_some() {
                    let entry = self.place(call.target);
                    places.push(v1::Place { file: String::new(), line: 0, ..entry });
                }
                places.push(self.place(call.site));
            }
            inner = call.site;
        }
        places
    }

    /// An instruction that ran some time before `site`. Its calls are known if its function is
    /// still among those of `site`.
    pub fn site_near(self, site: &Site, at: Location) -> Site {
        let is_its_call = |open: &Site| {
            open.at == at
                || self
                    .function(at)
                    .is_some_and(|function| self.function(open.at) == Some(function))
        };
        let open = site.outwards().find(is_its_call);
        open.map_or_else(|| Site::bare(at, site.frame), |open| open.moved_to(at))
    }

    /// `rom_bank` is the one at 4000, if that is known.
    pub fn instruction(
        self,
        at: Location,
        instruction: Instruction,
        rom_bank: Option<u16>,
    ) -> v1::Instruction {
        let name = |address: u16| {
            let bank = match address {
                0x4000..0x8000 => rom_bank.or_else(|| self.only_bank_with_label(address))?,
                _ => 0,
            };
            self.operand(instruction, canonical(Location { bank, address }))
        };
        v1::Instruction {
            at: Some(self.place(at)),
            code: instruction.bytes[..instruction.length().into()].to_vec().into(),
            text: instruction.text(name),
            ..Default::default()
        }
    }

    fn only_bank_with_label(self, address: u16) -> Option<u16> {
        if self.rom.len() <= 0x8000 {
            return Some(1);
        }
        let mut banks = self.symbols.code_labels_at(address).map(|(bank, _)| bank);
        let first = banks.next()?;
        banks.all(|bank| bank == first).then_some(first)
    }

    fn operand(self, instruction: Instruction, at: Location) -> Option<String> {
        // What is loaded into a pair may be a plain number, so it must match a name closely.
        let may_be_number = instruction.opcode() & 0xCF == 0x01;
        match (instruction.flow(), at.address) {
            (Flow::Jump(_) | Flow::Call(_), _) => {
                Some(self.symbols.code_at(at, self.rom)?.to_string())
            }
            (_, ..0x100) => None,
            (_, ..0x8000) => self.symbols.label_at(at).map(Into::into),
            _ if may_be_number
                && self.symbols.variable_at(at).is_some_and(|variable| variable.size.is_none()) =>
            {
                self.symbols.label_at(at).map(Into::into)
            }
            _ => self.data_name(at),
        }
    }

    pub fn executed(self, executed: &Executed) -> v1::Instruction {
        v1::Instruction {
            frame: executed.frame,
            registers: Some(registers(executed.registers)),
            ..self.instruction(executed.at, executed.instruction, Some(executed.rom_bank))
        }
    }

    pub fn code_location(self, name: &str) -> Result<Location> {
        self.symbols.location(name).map_err(DebugError::expression)
    }

    pub fn variables(self, names: &[String]) -> Result<Vec<Variable>> {
        if names.len() > MAX_VARIABLES {
            let count = names.len();
            return Err(DebugError::invalid(format!(
                "{count} variables are more than {MAX_VARIABLES}"
            )));
        }
        names
            .iter()
            .map(|name| self.symbols.variable(name).map_err(DebugError::expression))
            .collect()
    }
}

/// `asked` is how each of `variables` was named.
pub(crate) fn read_variables(
    variables: &[Variable],
    asked: &[String],
    view: &View,
) -> Vec<v1::Variable> {
    let read = |(variable, name): (&Variable, &String)| v1::Variable {
        name: name.clone(),
        ..variable_to_wire(variable.read(&MachineMemory::of_view(*view)))
    };
    variables.iter().zip(asked).map(read).collect()
}

pub fn place_to_wire(game: &Game, at: Location) -> v1::Place {
    Names::of(game).place(at)
}

pub fn variable_to_wire(reading: Reading) -> v1::Variable {
    let Location { bank, address } = reading.location;
    let location =
        v1::Location { bank: bank.into(), address: address.into(), symbol: String::new() };
    v1::Variable {
        location: (reading.type_name != Reading::REGISTER).then_some(location),
        name: reading.name,
        value_json: reading.value.to_string(),
        signed_value: reading.signed,
        unsigned_value: reading.unsigned,
        r#type: reading.type_name,
        type_is_default: reading.default_type,
    }
}

fn registers(Registers { a, f, b, c, d, e, h, l, sp, pc }: Registers) -> v1::Registers {
    let [a, f, b, c, d, e, h, l] = [a, f, b, c, d, e, h, l].map(u32::from);
    v1::Registers { a, f, b, c, d, e, h, l, sp: sp.into(), pc: pc.into(), ..Default::default() }
}

pub fn registers_to_wire(view: &View) -> v1::Registers {
    v1::Registers {
        interrupts_enabled: view.interrupts_enabled(),
        double_speed: view.double_speed(),
        ..registers(view.registers())
    }
}
