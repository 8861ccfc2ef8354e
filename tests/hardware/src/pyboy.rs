//! Runs `pyboy_driver.py`.

use std::{
    ffi::OsStr,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use framestep_types::Buttons;

use crate::{Drawing, Failure, Script, Timing, WARM_UP_STEPS, about};

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pyboy_driver.py");

/// PyBoy, through a Python that has it installed.
pub struct PyBoy {
    pub python: PathBuf,
}

impl PyBoy {
    /// As [`crate::time_core`]. Writes the last screen to `screen`, as raw RGBA.
    pub fn time(
        &self,
        rom: &Path,
        script: &Script,
        drawing: Drawing,
        screen: Option<&Path>,
    ) -> Result<Timing, Failure> {
        let mut options: Vec<&OsStr> = Vec::new();
        options.extend((drawing == Drawing::EveryFrame).then_some(OsStr::new("--every-frame")));
        options.extend(screen.into_iter().flat_map(|path| ["--screen".as_ref(), path.as_os_str()]));
        let [frames, seconds] =
            self.run(rom, script.steps(), &options, ["frames", "cpu_seconds"])?;
        Ok(Timing { frames: frames as u64, cpu_time: Duration::from_secs_f64(seconds) })
    }

    /// The median CPU time of `save_state` and of `load_state`, after the script's warm-up.
    pub fn time_states(&self, rom: &Path, script: &Script) -> Result<[Duration; 2], Failure> {
        let keys = ["save_state_seconds", "load_state_seconds"];
        let seconds = self.run(rom, script.warm_up(), &["--states=9".as_ref()], keys)?;
        Ok(seconds.map(Duration::from_secs_f64))
    }

    fn run(
        &self,
        rom: &Path,
        steps: &[Buttons],
        options: &[&OsStr],
        keys: [&str; 2],
    ) -> Result<[f64; 2], Failure> {
        let mut command = Command::new(&self.python);
        command.arg(DRIVER).arg(rom).arg(format!("--warm-up={WARM_UP_STEPS}")).args(options);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = about(&self.python, command.spawn())?;
        let text: String = steps.iter().map(|step| format!("{step}\n")).collect();
        // A driver that has died says why below, which is more use than a broken pipe.
        let _ = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
        let output = child.wait_with_output()?;
        let last_line =
            |bytes| String::from_utf8_lossy(bytes).lines().last().unwrap_or("").to_owned();
        let result: serde_json::Value =
            serde_json::from_str(&last_line(&output.stdout)).unwrap_or_default();
        match keys.map(|key| result[key].as_f64()) {
            [Some(first), Some(second)] => Ok([first, second]),
            _ => about(rom, Err(format!("PyBoy failed: {}", last_line(&output.stderr)))),
        }
    }
}
