use std::{fmt, path::Path, path::PathBuf, time::Duration};

use framestep_api::{DEFAULT_ADDRESS, Reason};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::{Error, Result, transport::root_cause};

/// The environment variables that [`Config::from_env`] reads.
pub mod env {
    pub const ADDR: &str = "FRAMESTEP_ADDR";
    pub const TOKEN: &str = "FRAMESTEP_TOKEN";
    pub const OWNER: &str = "FRAMESTEP_OWNER";
    pub const GRANT: &str = "FRAMESTEP_GRANT";
    pub const CA: &str = "FRAMESTEP_CA";
    pub const CERT: &str = "FRAMESTEP_CERT";
    pub const KEY: &str = "FRAMESTEP_KEY";

    /// A variable's value, trimmed. Empty counts as unset, as CI systems leave missing secrets.
    pub fn get(name: &str) -> Option<String> {
        let value = std::env::var_os(name)?.to_string_lossy().trim().to_string();
        (!value.is_empty()).then_some(value)
    }
}

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A step may run for minutes, so a dead peer is found by pings and not by a deadline.
const PING_INTERVAL: Duration = Duration::from_secs(15);
const WINDOW_BYTES: u32 = 8 << 20;

/// Where the daemon is, and who is calling.
#[derive(Clone)]
pub struct Config {
    /// `host:port`, `http://host:port`, `https://host[:port]` or `unix:PATH`. A bare `host:port`
    /// uses TLS when `ca` or `cert` is set.
    pub address: String,
    pub token: Option<String>,
    /// The owner key: any secret text. `None` makes a fresh one.
    pub owner: Option<String>,
    /// Stands in for the token and the owner key, on one session.
    pub grant: Option<String>,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// PEM files of the client's certificate and key, for mutual TLS.
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// How long to go on resending a call after its first failure.
    pub patience: Duration,
}

impl Config {
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            token: None,
            owner: None,
            grant: None,
            ca: None,
            cert: None,
            key: None,
            patience: Duration::from_secs(30),
        }
    }

    pub fn from_env() -> Self {
        let path = |name| env::get(name).map(PathBuf::from);
        Self {
            token: env::get(env::TOKEN),
            owner: env::get(env::OWNER),
            grant: env::get(env::GRANT),
            ca: path(env::CA),
            cert: path(env::CERT),
            key: path(env::KEY),
            ..Self::new(env::get(env::ADDR).unwrap_or_else(|| DEFAULT_ADDRESS.into()))
        }
    }

    fn url(&self) -> Result<String> {
        let address = self.address.trim();
        if address.strip_prefix("unix:").is_some_and(|path| !path.is_empty()) {
            return Ok(address.into());
        }
        let has_port =
            |text: &str| text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        match address.split_once("://") {
            Some((scheme, rest)) if ["http", "https"].contains(&&*scheme.to_lowercase()) => {
                Ok(format!("{}://{rest}", scheme.to_lowercase()))
            }
            None if has_port(address) && !address.starts_with(':') => {
                let secure = self.ca.is_some() || self.cert.is_some();
                Ok(format!("{}://{address}", if secure { "https" } else { "http" }))
            }
            _ => Err(self.bad_address()),
        }
    }

    fn bad_address(&self) -> Error {
        let forms = "host:port, http://host:port, https://host:port or unix:PATH";
        let message = format!("{:?} is not a daemon's address; write {forms}", self.address);
        Error::invalid(Reason::InvalidArgument, message)
    }

    pub(crate) fn endpoint(&self) -> Result<Endpoint> {
        let url = self.url()?;
        let secure = url.starts_with("https:");
        let endpoint = Endpoint::from_shared(url)
            .map_err(|_| self.bad_address())?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(2 * PING_INTERVAL)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(4 * WINDOW_BYTES);
        if !secure {
            return Ok(endpoint);
        }
        endpoint.tls_config(self.tls()?).map_err(|error| {
            let (cause, files) = (root_cause(&error), [env::CA, env::CERT, env::KEY].join(", "));
            let message = format!("TLS cannot be set up ({cause}); {files} must name PEM files");
            Error::invalid(Reason::InvalidArgument, message)
        })
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let read = |path: &Path| std::fs::read(path).map_err(|error| Error::file(path, &error));
        let tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        let tls = match &self.ca {
            Some(ca) => tls.ca_certificate(Certificate::from_pem(read(ca)?)),
            None => tls.with_native_roots(),
        };
        match (&self.cert, &self.key) {
            (Some(cert), Some(key)) => {
                Ok(tls.identity(Identity::from_pem(read(cert)?, read(key)?)))
            }
            (None, None) => Ok(tls),
            _ => Err(Error::invalid(
                Reason::InvalidArgument,
                format!("mutual TLS needs both {} and {}", env::CERT, env::KEY),
            )),
        }
    }
}

/// Leaves the secrets out.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("address", &self.address).finish_non_exhaustive()
    }
}

/// 128 random bits as hex: a new owner key or request id.
pub fn random_key() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system gives no random numbers");
    hex::encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_form_is_understood() {
        for (address, url) in [
            ("localhost:7224", "http://localhost:7224"),
            (" [::1]:80 ", "http://[::1]:80"),
            ("HTTPS://farm.example", "https://farm.example"),
            ("unix:/run/framestep.sock", "unix:/run/framestep.sock"),
        ] {
            assert_eq!(Config::new(address).url().unwrap(), url);
        }
    }

    #[test]
    fn a_bare_address_uses_tls_when_an_authority_is_given() {
        let config = Config { ca: Some("ca.pem".into()), ..Config::new("farm:443") };
        assert_eq!(config.url().unwrap(), "https://farm:443");
    }

    #[test]
    fn text_that_is_no_address_is_refused_with_the_forms() {
        for address in ["", "localhost", "7224", ":7224", "ftp://a:1", "unix:", "a b:1", "a:99999"]
        {
            let error = Config::new(address).endpoint().unwrap_err();
            assert!(error.to_string().contains("unix:PATH"), "{address}: {error}");
        }
    }
}
