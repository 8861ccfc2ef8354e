//! Runs one routine on a copy of a machine.

use framestep_api::{region_from_wire, v1};
use framestep_gameboy::{Footprints, Machine, Probe, View};
use framestep_monitor::{MachineMemory, read_range};
use framestep_session::pause;
use framestep_symbols::{Assignment, Variable};
use framestep_types::{Location, Registers};

use crate::{
    DebugError, Debugger, Result,
    calls::{Call, word_at},
    coverage::{coverage_to_wire, footprints_for},
    debugger::count,
    explain::faults_of_routine,
    names::{Names, read_variables, registers_to_wire},
};

/// No code lies here, and no buffer overrun is likely to leave this address.
const RETURN_ADDRESS: u16 = 0xFEA5;
const MAX_ASSIGNMENTS: usize = 256;
const MAX_STACK_BYTES: usize = 256;
const MAX_READ_BYTES: u64 = 1 << 20;
/// GBDK's own note of the mapped bank, which its banked calls and interrupts restore.
const BANK_VARIABLE: &str = "_current_bank";

/// Takes the outcome within the returning instruction, since an interrupt may come before the next.
struct Exit<'a> {
    slot: u16,
    outcome: &'a (dyn Fn(&View) -> Result<v1::CallRoutineResponse> + Sync),
    returned: Option<Result<v1::CallRoutineResponse>>,
    footprints: Option<Footprints>,
}

impl Probe for Exit<'_> {
    fn instruction(&mut self, view: &View, pc: u16, opcode: u8) {
        if let (Some(footprints), None) = (&mut self.footprints, &self.returned) {
            footprints.instruction(view, pc, opcode);
        }
    }

    fn ret(&mut self, view: &View, sp: u16) {
        self.computed_jump(view, word_at(view, sp.wrapping_sub(2)));
    }

    fn computed_jump(&mut self, view: &View, target: u16) {
        if target == RETURN_ADDRESS && view.sp() > self.slot && self.returned.is_none() {
            self.returned = Some((self.outcome)(view));
        }
    }
}

impl Debugger {
    pub async fn call_routine(
        &self,
        request: &v1::CallRoutineRequest,
    ) -> Result<v1::CallRoutineResponse> {
        let names = self.names();
        let routine = names.code_location(&request.routine)?;
        let max_frames = count("max_frames", request.max_frames, 60, 3_600)? as u64;
        let variables = names.variables(&request.variables)?;
        check_limits(request)?;
        let (mut start, frame) = self.machine_at(request.frame).await?;
        set_up(&mut start, routine, request, names)?;

        let slot = start.registers().sp;
        let outcome = |view: &View| -> Result<v1::CallRoutineResponse> {
            let memory = request.memory.iter().map(|range| read(view, range).map(Into::into));
            Ok(v1::CallRoutineResponse {
                registers: Some(registers_to_wire(view)),
                cycles: (view.cycles() - start.cycles()) / if view.double_speed() { 2 } else { 4 },
                variables: read_variables(&variables, &request.variables, view),
                memory: memory.collect::<Result<_>>()?,
                ..Default::default()
            })
        };
        outcome(&start.view())?;

        let mut machine = start.clone();
        let footprints = request.measure_coverage.then(|| footprints_for(&self.game));
        let mut exit = Exit { slot, outcome: &outcome, returned: None, footprints };
        let frames = frame + 1..=frame + max_frames;
        for _ in frames.clone() {
            machine.run_traced_frame(false, &mut exit);
            if exit.returned.is_some() {
                break;
            }
            pause().await;
        }
        let footprints = exit.footprints;
        let response = match exit.returned {
            Some(response) => v1::CallRoutineResponse { returned: true, ..response? },
            None => outcome(&machine.view())?,
        };
        let site = Location { bank: 0, address: RETURN_ADDRESS };
        let call = Call {
            site,
            target: routine,
            slot,
            return_address: RETURN_ADDRESS,
            is_interrupt: false,
        };
        let mut faults = faults_of_routine(names, start, call, frames).await;
        for fault in &mut faults {
            for backtrace in [&mut fault.backtrace, &mut fault.cause_backtrace] {
                backtrace.pop_if(|outermost| outermost.address == u32::from(RETURN_ADDRESS));
            }
        }
        let is_sound = response.returned && faults.iter().all(|fault| !fault.is_error);
        let coverage = footprints
            .filter(|_| is_sound)
            .map(|footprints| coverage_to_wire(&self.game, &footprints, Default::default()));
        Ok(v1::CallRoutineResponse { faults, coverage, ..response })
    }
}

fn check_limits(request: &v1::CallRoutineRequest) -> Result<()> {
    let read_bytes = request.memory.iter().map(|range| u64::from(range.length)).sum();
    let limits = [
        (request.assignments.len() as u64, MAX_ASSIGNMENTS as u64, "assignments"),
        (request.memory.len() as u64, MAX_ASSIGNMENTS as u64, "memory ranges"),
        (request.stack.len() as u64, MAX_STACK_BYTES as u64, "bytes of arguments"),
        (read_bytes, MAX_READ_BYTES, "bytes of memory"),
    ];
    match limits.into_iter().find(|(asked, most, _)| asked > most) {
        Some((asked, most, what)) => {
            Err(DebugError::invalid(format!("{asked} {what} are more than {most}")))
        }
        None => Ok(()),
    }
}

fn read(view: &View, range: &v1::MemoryRange) -> Result<Vec<u8>> {
    let region = region_from_wire(range.region).map_err(DebugError::invalid)?;
    let bank = range.bank.map(|bank| u16::try_from(bank).unwrap_or(u16::MAX));
    read_range(*view, region, bank, range.offset as usize, range.length as usize)
        .map_err(DebugError::invalid)
}

fn set_up(
    machine: &mut Machine,
    routine: Location,
    request: &v1::CallRoutineRequest,
    names: Names,
) -> Result<()> {
    let rom_bank = (0x4000..0x8000).contains(&routine.address).then_some(routine.bank);
    if let Some(bank) = rom_bank {
        if usize::from(bank) >= names.rom.len() >> 14 {
            return Err(DebugError::invalid(format!("this ROM has no bank {bank}")));
        }
        if let Ok(variable) = names.symbols.variable(BANK_VARIABLE) {
            machine.poke(variable.location(), bank as u8).map_err(DebugError::invalid)?;
        }
    }
    for assignment in &request.assignments {
        let (at, bytes) = resolve(assignment, names)?.over(&MachineMemory::of(machine));
        machine.poke_bytes(at, &bytes).map_err(DebugError::invalid)?;
    }
    let mut registers = machine.registers();
    for (name, value) in &request.registers {
        set_register(&mut registers, name, value, names)?;
    }
    let pushed = [&RETURN_ADDRESS.to_le_bytes()[..], &request.stack].concat();
    let sp = registers.sp.wrapping_sub(pushed.len() as u16);
    for (offset, &byte) in (0..).zip(&pushed) {
        let at = machine.view().mapped(sp.wrapping_add(offset));
        machine.poke(at, byte).map_err(|error| {
            DebugError::invalid(format!("the stack is not in RAM; set sp: {error}"))
        })?;
    }
    machine.redirect(
        Registers { sp, pc: routine.address, ..registers },
        request.interrupts,
        rom_bank,
    );
    Ok(())
}

fn resolve(assignment: &v1::Assignment, names: Names) -> Result<Assignment> {
    use v1::assignment::Content;
    let variable = names.symbols.variable(&assignment.target).and_then(Variable::in_memory);
    let variable = variable.map_err(DebugError::expression)?;
    match &assignment.content {
        Some(Content::Value(value)) => {
            names.symbols.assign(&variable, value).map_err(DebugError::invalid)
        }
        Some(Content::Data(data)) => Ok(Assignment::of_bytes(variable.location(), data.to_vec())),
        None => Err(DebugError::invalid(format!("{} needs a value or data", assignment.target))),
    }
}

fn set_register(registers: &mut Registers, name: &str, value: &str, names: Names) -> Result<()> {
    let number = match names.symbols.whole_number(value.trim()) {
        Some(number) => number,
        None => names.code_location(value)?.address.into(),
    };
    let name = name.to_ascii_lowercase();
    let range = if name.len() == 1 { -0x80..=0xFF } else { -0x8000..=0xFFFF };
    if !range.contains(&number) {
        return Err(DebugError::invalid(format!("{value} does not fit in register {name}")));
    }
    let [high, low] = (number as u16).to_be_bytes();
    let Registers { a, f, b, c, d, e, h, l, sp, .. } = registers;
    match name.as_str() {
        "a" => *a = low,
        "f" => *f = low,
        "b" => *b = low,
        "c" => *c = low,
        "d" => *d = low,
        "e" => *e = low,
        "h" => *h = low,
        "l" => *l = low,
        "af" => (*a, *f) = (high, low),
        "bc" => (*b, *c) = (high, low),
        "de" => (*d, *e) = (high, low),
        "hl" => (*h, *l) = (high, low),
        "sp" => *sp = number as u16,
        _ => {
            return Err(DebugError::invalid(format!(
                "there is no register {name:?} to set; they are a, f, b, c, d, e, h, l, af, bc, de, hl and sp"
            )));
        }
    }
    Ok(())
}
