//! Naming bytes of a machine.

use framestep_client::{Error, Reason, Result, v1};
use framestep_types::Region;

/// `length` bytes from an offset or address in `region`; with no region, from an address.
pub fn range(
    region: Option<Region>,
    offset: u32,
    length: u32,
    mut bank: Option<u32>,
) -> Result<v1::MemoryRange> {
    let holds = |region: &Region| region.addresses().contains(&(offset as usize));
    let Some(found) = region.or_else(|| Region::ALL.into_iter().find(holds)) else {
        let message =
            format!("no memory lies at the address 0x{offset:04X}; for an offset, name its region");
        return Err(Error::invalid(Reason::InvalidArgument, message));
    };
    // In the largest cartridge RAM, $A000 is also an offset, unless it is counted within a bank.
    if region.is_none() && found == Region::CartridgeRam {
        bank.get_or_insert(0);
    }
    Ok(v1::MemoryRange { region: v1::Region::from(found).into(), offset, length, bank })
}
