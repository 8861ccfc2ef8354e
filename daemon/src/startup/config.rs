//! The config file. `docs/daemon.md` describes each key.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use framestep_types::{ContentHash, NodeName};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

use super::{StartError, TlsConfig};
use crate::Limits;

const MAX_PRINCIPAL_BYTES: usize = 128;
const DEFAULT_SLEEP_AFTER: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Address {
    /// `host:port`; port 0 takes any free one.
    Tcp(String),
    Unix(PathBuf),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text.strip_prefix("unix:"), text.rsplit_once(':')) {
            (Some(path), _) if !path.is_empty() => {
                Ok(Self::Unix(path.strip_prefix("//").unwrap_or(path).into()))
            }
            (None, Some((host, port))) if !host.is_empty() && port.parse::<u16>().is_ok() => {
                Ok(Self::Tcp(text.into()))
            }
            _ => Err(format!(
                "{text:?} is not an address; write HOST:PORT, as in 127.0.0.1:7224, or unix:PATH"
            )),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => f.write_str(address),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

framestep_types::serde_as_text!(Address);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Empty: loopback on the default port.
    #[serde(deserialize_with = "one_or_many")]
    pub listen: Vec<Address>,
    pub data_dir: Option<PathBuf>,
    pub node: NodeName,
    pub fleet: Vec<NodeName>,
    /// 0: one for each core.
    pub threads: usize,
    /// Leaves the compute threads at normal priority, for a machine that is busy with other work.
    pub normal_priority: bool,
    /// How long a session idles before it is packed. Unset: 30 s.
    pub sleep_after: Option<Span>,
    pub allow_unauthenticated: bool,
    pub tokens: Vec<TokenEntry>,
    pub tokens_file: Option<PathBuf>,
    pub tls: Option<TlsConfig>,
    pub metrics_listen: Option<String>,
    pub otlp_endpoint: Option<String>,
    pub limits: Limits,
    pub store: StoreConfig,
    pub retention: Retention,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenEntry {
    pub principal: String,
    /// The token's SHA-256, as `framestepd token new` prints it.
    pub sha256: Option<ContentHash>,
    /// The token itself, instead of its hash.
    pub token: Option<String>,
    #[serde(default)]
    pub operator: bool,
}

impl fmt::Debug for TokenEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenEntry").field("principal", &self.principal).finish_non_exhaustive()
    }
}

impl TokenEntry {
    pub(super) fn hash(&self) -> Result<ContentHash, StartError> {
        let wrong = |what: &str| {
            Err(StartError::Config(format!("the token of {:?} {what}", self.principal)))
        };
        if !(1..=MAX_PRINCIPAL_BYTES).contains(&self.principal.len())
            || self.principal.contains(char::is_control)
        {
            return wrong(&format!(
                "needs a principal of 1 to {MAX_PRINCIPAL_BYTES} printable bytes"
            ));
        }
        match (self.sha256, &self.token) {
            (Some(hash), None) => Ok(hash),
            (None, Some(token)) if !token.is_empty() => Ok(ContentHash::of(token.as_bytes())),
            _ => wrong("needs either sha256 or token; `framestepd token new` makes one"),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreConfig {
    pub cache_bytes: u64,
    pub free_space_floor: u64,
    pub ballast_bytes: u64,
}

impl Default for StoreConfig {
    fn default() -> Self {
        let framestep_store::Options { cache_bytes, free_space_floor, ballast_bytes } =
            Default::default();
        Self { cache_bytes, free_space_floor, ballast_bytes }
    }
}

impl From<&StoreConfig> for framestep_store::Options {
    fn from(&StoreConfig { cache_bytes, free_space_floor, ballast_bytes }: &StoreConfig) -> Self {
        Self { cache_bytes, free_space_floor, ballast_bytes }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Unset: recordings, checkpoints and explorations stay until they are deleted.
    pub max_age: Option<Span>,
    /// How long a ROM or symbol file that nothing pins stays after its last use.
    pub unused_files: Span,
    pub sweep_every: Span,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            max_age: None,
            unused_files: Span(Duration::from_hours(24)),
            sweep_every: Span(Duration::from_mins(10)),
        }
    }
}

/// A positive duration written as `90s` or `14d`.
#[derive(Debug, Clone, Copy)]
pub struct Span(pub Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match humantime::parse_duration(&text) {
            Ok(duration) if !duration.is_zero() => Ok(Self(duration)),
            _ => Err(serde::de::Error::custom(format!(
                "{text:?} is not a duration such as 90s, 12h or 14d"
            ))),
        }
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Address>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "an address or a list of addresses")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    let texts = match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    };
    texts.iter().map(|text| text.parse().map_err(serde::de::Error::custom)).collect()
}

/// Reads a TOML file. The error gives the line and never quotes it, since it may hold a token.
pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, StartError> {
    let text = fs::read_to_string(path)
        .map_err(|error| StartError::Config(format!("cannot read {}: {error}", path.display())))?;
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        StartError::Config(format!("{} line {line}: {}", path.display(), error.message()))
    })
}

impl Config {
    /// Relative paths in the file are taken from the file's own folder.
    pub fn load(path: &Path) -> Result<Self, StartError> {
        let mut config: Self = read_toml(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut paths = vec![config.data_dir.as_mut(), config.tokens_file.as_mut()];
        if let Some(tls) = &mut config.tls {
            paths.extend([Some(&mut tls.cert), Some(&mut tls.key), tls.client_ca.as_mut()]);
        }
        for path in paths.into_iter().flatten() {
            *path = folder.join(&path);
        }
        Ok(config)
    }

    pub fn data_dir(&self) -> Result<PathBuf, StartError> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("framestep").join("data"));
        self.data_dir.clone().or_else(usual).ok_or_else(|| {
            StartError::Config(
                "this user has no home directory; name a data directory with --data-dir".into(),
            )
        })
    }

    pub(super) fn sleep_after(&self) -> Duration {
        self.sleep_after.map_or(DEFAULT_SLEEP_AFTER, |Span(idle)| idle)
    }

    pub(super) fn threads(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Config, StartError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        Config::load(file.path())
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let config =
            load("\u{feff}listen = \"unix:/run/f.sock\"\r\n[limits]\r\nowner_sessions = 3\r\n")
                .unwrap();
        assert_eq!(config.listen, [Address::Unix("/run/f.sock".into())]);
        assert_eq!(config.limits.owner_sessions, 3);
    }

    #[test]
    fn a_typo_is_named_with_its_line() {
        let message = load("node = \"a\"\n[limits]\nowner_sesions = 3\n").unwrap_err().to_string();
        assert!(message.contains("line 3") && message.contains("owner_sesions"), "{message}");
    }

    #[test]
    fn an_error_never_quotes_a_token() {
        let message =
            load("[[tokens]]\nprincipal = \"ci\"\ntoken = \"hunter2\n").unwrap_err().to_string();
        assert!(message.contains("line 3") && !message.contains("hunter2"), "{message}");
    }
}
