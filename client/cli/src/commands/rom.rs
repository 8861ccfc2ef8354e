use std::path::PathBuf;

use framestep_client::{Error, Reason, Rom, SymbolFile};
use framestep_gameboy::{ColourMode, RomInfo};

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Describe {
    /// A ROM, or a zip or gzip of one
    file: PathBuf,
}

impl Describe {
    pub async fn run(self, _: &Context) -> Result<Output> {
        let rom = RomInfo::inspect(Rom::read(&self.file)?.bytes())
            .map_err(|error| Error::in_file(Reason::InvalidRom, &self.file, error))?;
        let (colour_mode, consoles) = match rom.colour {
            ColourMode::DmgOnly => ("dmg_only", "Game Boy"),
            ColourMode::Compatible => ("compatible", "Game Boy and Game Boy Color"),
            ColourMode::CgbOnly => ("cgb_only", "Game Boy Color only"),
        };
        let symbols: Vec<_> = SymbolFile::find_beside(&self.file)
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let declared =
            |size: Option<usize>| size.map_or("unknown".into(), |size| text::bytes(size as u64));
        let valid = |valid| if valid { "valid" } else { "wrong" };
        let size = text::bytes(rom.size as u64);
        let header = valid(rom.header_checksum_valid);
        let global = valid(rom.global_checksum_valid);
        let parts = [
            format!("type {:02X}, mapper {}", rom.cartridge_type, rom.mapper),
            when(rom.has_battery, "battery"),
            when(rom.has_clock, "clock"),
            when(!rom.supported, "not supported"),
        ];
        let text = text::facts([
            ("title", rom.title.clone()),
            ("for", consoles.into()),
            ("cartridge", joined(parts, ", ")),
            ("size", format!("{size} (header: {})", declared(rom.declared_rom_size))),
            ("ram", declared(rom.declared_ram_size)),
            ("logo", valid(rom.logo_valid).into()),
            ("checksums", format!("header {header}, global {global}")),
            ("sha256", rom.sha256.to_string()),
            ("symbols", symbols.join(", ")),
        ]);
        let plain = fields!(
            rom; title, size, sha256, cartridge_type, mapper, supported, has_battery, has_clock, declared_rom_size,
            declared_ram_size, logo_valid, header_checksum_valid, global_checksum_valid, warnings,
        );
        let json = join(plain, json!({"colour_mode": colour_mode, "symbol_files": symbols}));
        Ok(Output::new(json, text).warnings(rom.warnings))
    }
}
