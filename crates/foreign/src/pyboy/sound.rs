//! The sound processor in a PyBoy state, which keeps each register as its separate fields.

use framestep_gameboy::Portable;

use crate::{ForeignError, error::Result, reader::Reader};

/// A channel's fields of one byte come first, and this is past them and its timers.
const PULSE_VOLUME: usize = 49;
const NOISE_VOLUME: usize = 57;
/// A frame's samples at a megahertz.
const MOST_SAMPLES: u64 = 1 << 15;

pub(super) fn read(
    file: &mut Reader<ForeignError>,
    version: u8,
    state: &mut Portable,
) -> Result<()> {
    let (io, playing) = (&mut state.io, &mut state.playing);
    // As the boot ROM leaves them, for the versions that do not have them.
    io[0x24..0x27].copy_from_slice(&[0x77, 0xF3, 0x80]);
    if version < 14 {
        return Ok(());
    }
    let [clocks, pulse, sweep, wave, noise] =
        if version == 29 { [58, 60, 45, 74, 90] } else { [57, 57, 20, 63, 65] };
    let (_head, samples, _period) = (file.u64()?, file.u64()?, file.u64()?);
    if samples > MOST_SAMPLES {
        return Err(ForeignError::Damaged("its sound buffer is too long"));
    }
    file.bytes(2 * (samples as usize + 1) + clocks)?;
    [io[0x26], _] = file.array()?;
    io[0x25] = file.bytes(8)?.iter().fold(0, |panning, bit| panning | bit);
    if version >= 16 {
        io[0x24] = file.byte()?;
    }

    let [first, sweep, second, wave, noise] =
        [pulse, sweep, pulse, wave, noise].map(|size| file.bytes(size));
    let envelope = |fields: &[u8]| fields[0] << 4 | fields[1] << 3 | fields[2];
    for (channel, fields) in [first?, second?].into_iter().enumerate() {
        let registers = [
            fields[0] << 6 | fields[1],
            envelope(&fields[2..]),
            fields[5],
            fields[6] | fields[7] << 6,
        ];
        io[0x11 + 5 * channel..][..4].copy_from_slice(&registers);
        playing[channel] = (fields[8] != 0).then_some(fields[PULSE_VOLUME]);
    }
    io[0x10] = envelope(sweep?);

    let (samples, fields) = wave?.split_at(16);
    io[0x30..0x40].copy_from_slice(samples);
    let registers =
        [fields[0] << 7, fields[1], fields[2] << 5, fields[3], fields[4] | fields[5] << 6];
    io[0x1A..0x1F].copy_from_slice(&registers);
    playing[2] = (fields[6] != 0).then_some(0);

    let fields = noise?;
    let registers = [fields[0], envelope(&fields[1..]), envelope(&fields[4..]), fields[7] << 6];
    io[0x20..0x24].copy_from_slice(&registers);
    playing[3] = (fields[8] != 0).then_some(fields[NOISE_VOLUME]);
    Ok(())
}
