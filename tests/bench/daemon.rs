//! A real `framestepd`, and what `/proc` says of a process.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use framestep_client::{Client, Config};
use framestep_hardware::Failure;
use tempfile::TempDir;

pub struct Daemon {
    process: Child,
    address: String,
    pub folder: TempDir,
}

fn spawn(folder: &TempDir, address: &str) -> Result<(Child, String), Failure> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_framestepd"));
    command
        .args(["--listen", address, "--stop-with-stdin", "--data-dir"])
        .arg(folder.path().join("data"));
    let mut process =
        command.env("RUST_LOG", "warn").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut line = String::new();
    BufReader::new(process.stdout.take().ok_or("no standard output")?).read_line(&mut line)?;
    let address = line.split_whitespace().last().ok_or("the daemon did not start")?.into();
    Ok((process, address))
}

impl Daemon {
    /// With the default config, on TCP loopback. Its data is under `target`, since `/tmp` may be in memory.
    pub fn start() -> Result<Self, Failure> {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let (process, address) = spawn(&folder, "127.0.0.1:0")?;
        Ok(Self { process, address, folder })
    }

    /// Stops it gracefully and starts it again, and gives the time that each took.
    pub fn restart(&mut self) -> Result<[Duration; 2], Failure> {
        let began = Instant::now();
        // Waiting closes its standard input.
        if !self.process.wait()?.success() {
            return Err("the daemon did not stop cleanly".into());
        }
        let stopped = began.elapsed();
        (self.process, _) = spawn(&self.folder, &self.address)?;
        Ok([stopped, began.elapsed() - stopped])
    }

    /// On a connection of its own.
    pub fn new_owner(&self) -> Result<Client, Failure> {
        Ok(Client::new(Config::new(&self.address))?)
    }

    pub fn resident_kib(&self) -> Result<f64, Failure> {
        status_kib(self.process.id(), "VmRSS:").ok_or_else(|| "the daemon has ended".into())
    }

    pub fn peak_kib(&self) -> Result<f64, Failure> {
        status_kib(self.process.id(), "VmHWM:").ok_or_else(|| "the daemon has ended".into())
    }

    /// The share of a core that it uses while nobody calls.
    pub async fn idle_load(&self) -> Result<f64, Failure> {
        const IDLE: Duration = Duration::from_secs(5);
        let before = self.cpu_time()?;
        tokio::time::sleep(IDLE).await;
        Ok(self.cpu_time()?.saturating_sub(before).div_duration_f64(IDLE))
    }

    /// Of its threads that are alive, to the nanosecond.
    pub fn cpu_time(&self) -> Result<Duration, Failure> {
        let mut total = Duration::ZERO;
        for thread in fs::read_dir(format!("/proc/{}/task", self.process.id()))? {
            let statistics =
                fs::read_to_string(thread?.path().join("schedstat")).unwrap_or_default();
            total += Duration::from_nanos(
                statistics.split(' ').next().and_then(|ns| ns.parse().ok()).unwrap_or(0),
            );
        }
        Ok(total)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn status_kib(process: u32, key: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix(key))?
        .trim_end_matches("kB")
        .trim()
        .parse()
        .ok()
}

/// The CPU time of all children that have been waited for.
pub fn children_cpu_time() -> Result<Duration, Failure> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string("/proc/self/stat")?;
    let user_and_system = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(13).take(2);
    Ok(TICK * user_and_system.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}
