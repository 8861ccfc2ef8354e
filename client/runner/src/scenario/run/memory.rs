//! Reads a session's variables and memory, for conditions that are computed in this process.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use framestep_client::{Result, Session, v1, v1::inspect_request};
use framestep_symbols::{Memory, canonical};
use framestep_types::{Location, Registers};

const PAGE_BYTES: u16 = 32;
const NAMES_AT_ONCE: usize = 256;

/// Any number of them, each under the name that it was asked for by.
pub async fn read_variables(session: &Session, names: &[String]) -> Result<Vec<v1::Variable>> {
    let mut variables = Vec::new();
    for names in names.chunks(NAMES_AT_ONCE) {
        for (name, variable) in names.iter().zip(session.variables(names).await?.variables) {
            variables.push(v1::Variable { name: name.clone(), ..variable });
        }
    }
    Ok(variables)
}

/// A session's memory as far as it has been fetched. The rest reads zero and is noted, so an
/// expression is computed again until it asks for nothing new.
#[derive(Default)]
pub struct RemoteMemory {
    pages: HashMap<Location, Vec<u8>>,
    registers: Option<Registers>,
    missing_pages: RefCell<HashSet<Location>>,
    needs_registers: Cell<bool>,
}

impl RemoteMemory {
    /// False when nothing was missing.
    pub async fn fetch_missing(&mut self, session: &Session) -> Result<bool> {
        let pages = Vec::from_iter(self.missing_pages.take());
        let needs_registers = self.needs_registers.take();
        let names: Vec<_> = pages
            .iter()
            .map(|page| format!("{:02X}:{:04X}:u8[{PAGE_BYTES}]", page.bank, page.address))
            .collect();
        let mut read = read_variables(session, &names).await?.into_iter();
        for &page in &pages {
            let bytes =
                read.next().and_then(|variable| serde_json::from_str(&variable.value_json).ok());
            self.pages.insert(page, bytes.unwrap_or_default());
        }
        if needs_registers {
            let view =
                session.inspect(inspect_request::View::Registers(Default::default())).await?.view;
            let r = match view {
                Some(v1::inspect_response::View::Registers(registers)) => registers,
                _ => Default::default(),
            };
            let [a, f, b, c, d, e, h, l] =
                [r.a, r.f, r.b, r.c, r.d, r.e, r.h, r.l].map(|byte| byte as u8);
            self.registers =
                Some(Registers { a, f, b, c, d, e, h, l, sp: r.sp as u16, pc: r.pc as u16 });
        }
        Ok(needs_registers || !pages.is_empty())
    }
}

impl Memory for RemoteMemory {
    fn peek(&self, location: Location) -> u8 {
        let within = location.address % PAGE_BYTES;
        let page = canonical(Location { address: location.address - within, ..location });
        if !self.pages.contains_key(&page) {
            self.missing_pages.borrow_mut().insert(page);
        }
        self.pages.get(&page).and_then(|bytes| bytes.get(usize::from(within)).copied()).unwrap_or(0)
    }

    /// Only `peek()` asks, and that is refused in an `expect`.
    fn peek_mapped(&self, address: u16) -> u8 {
        self.peek(Location { bank: 0, address })
    }

    fn registers(&self) -> Registers {
        self.needs_registers.set(self.registers.is_none());
        self.registers.unwrap_or_default()
    }
}
