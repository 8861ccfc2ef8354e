//! An upload may be a zip or gzip of one ROM. Clients and the daemon unpack it by the same rule, so
//! both arrive at the same hash.

use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;

#[derive(Debug, thiserror::Error)]
pub enum ZipError {
    #[error("the zip cannot be read: {0}")]
    Unreadable(String),
    #[error("the zip holds no .gb or .gbc file")]
    NoRom,
    #[error("the zip holds several ROMs ({}); unpack it and name one", .0.join(", "))]
    SeveralRoms(Vec<String>),
    #[error("{name} in the zip is over the limit of {limit} bytes for a ROM")]
    TooLarge { name: String, limit: u64 },
}

fn unreadable(error: impl ToString) -> ZipError {
    ZipError::Unreadable(error.to_string())
}

const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1F\x8B\x08";

/// Whether a file that starts so is a zip or a gzip.
pub fn is_packed(start: &[u8]) -> bool {
    start.starts_with(ZIP) || start.starts_with(GZIP)
}

/// The ROM inside `file` if that is a zip or a gzip, and otherwise `file` itself.
pub fn unpack(file: Vec<u8>, limit: u64) -> Result<Vec<u8>, ZipError> {
    if file.starts_with(GZIP) {
        return read_rom(MultiGzDecoder::new(&file[..]), "the file".into(), limit);
    }
    if !file.starts_with(ZIP) {
        return Ok(file);
    }
    let mut zip = zip::ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
    // macOS adds a resource fork of the same name for each file.
    let files: Vec<&str> = zip
        .file_names()
        .filter(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"))
        .collect();
    let has_rom_extension = |name: &&&str| {
        [".gb", ".gbc", ".cgb", ".sgb", ".pocket"]
            .iter()
            .any(|end| name.to_ascii_lowercase().ends_with(end))
    };
    let roms: Vec<String> =
        files.iter().filter(has_rom_extension).map(|name| name.to_string()).collect();
    let name = match (&roms[..], &files[..]) {
        ([rom], _) => rom.clone(),
        ([], [only]) => only.to_string(),
        ([], _) => return Err(ZipError::NoRom),
        _ => return Err(ZipError::SeveralRoms(roms.into_iter().take(8).collect())),
    };
    read_rom(zip.by_name(&name).map_err(unreadable)?, name, limit)
}

fn read_rom(member: impl Read, name: String, limit: u64) -> Result<Vec<u8>, ZipError> {
    let mut rom = Vec::new();
    member.take(limit + 1).read_to_end(&mut rom).map_err(unreadable)?;
    if rom.len() as u64 > limit { Err(ZipError::TooLarge { name, limit }) } else { Ok(rom) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in files {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    #[test]
    fn the_one_rom_is_found_among_other_files() {
        let zip = zip_of(&[
            ("README.txt", b"hi"),
            ("__MACOSX/._GAME.GB", b"fork"),
            ("dir/GAME.GB", b"rom"),
        ]);
        assert_eq!(unpack(zip, 100).unwrap(), b"rom");
    }

    #[test]
    fn a_gzip_is_unpacked_unless_it_is_cut_short_or_too_large() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&[7; 100]).unwrap();
        let gzip = gzip.finish().unwrap();
        assert_eq!(unpack(gzip.clone(), 100).unwrap(), [7; 100]);
        assert!(matches!(unpack(gzip.clone(), 99), Err(ZipError::TooLarge { .. })));
        assert!(matches!(unpack(gzip[..gzip.len() - 2].into(), 100), Err(ZipError::Unreadable(_))));
    }

    #[test]
    fn an_ambiguous_or_oversized_zip_is_refused() {
        assert!(matches!(
            unpack(zip_of(&[("a.gb", b"a"), ("b.gbc", b"b")]), 100),
            Err(ZipError::SeveralRoms(_))
        ));
        assert!(matches!(
            unpack(zip_of(&[("a.txt", b"a"), ("b.txt", b"b")]), 100),
            Err(ZipError::NoRom)
        ));
        assert!(matches!(
            unpack(zip_of(&[("a.gb", &[0; 101])]), 100),
            Err(ZipError::TooLarge { .. })
        ));
    }
}
