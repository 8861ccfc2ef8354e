use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};

/// What fits the format's 32-bit sizes: over six hours at 44.1 kHz.
const MAX_SAMPLES: usize = (u32::MAX as usize - 64) / 2;

/// A 16-bit stereo WAV file of interleaved left and right samples, `rate` pairs a second. An unpaired
/// last sample is left out, and so is anything past the format's 4 GiB.
pub fn wav(samples: &[i16], rate: u32) -> Vec<u8> {
    let samples = &samples[..samples.len().min(MAX_SAMPLES) & !1];
    let sample_rate = rate.clamp(1, u32::MAX / 4);
    let spec =
        WavSpec { channels: 2, sample_rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut file = Cursor::new(Vec::with_capacity(44 + 2 * samples.len()));
    let written = WavWriter::new(&mut file, spec).and_then(|mut writer| {
        samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
        writer.finalize()
    });
    written.expect("whole pairs of samples encode into memory");
    file.into_inner()
}
