//! TLS and mutual TLS, with rustls.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use super::StartError;

/// A client that connects and says nothing must not keep its place among the connections.
const HANDSHAKE: std::time::Duration = std::time::Duration::from_secs(10);

/// PEM files.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub cert: PathBuf,
    pub key: PathBuf,
    /// When set, only clients with a certificate from this authority can connect.
    pub client_ca: Option<PathBuf>,
}

fn read_pem(path: &Path, label: &str) -> Result<String, StartError> {
    let text = std::fs::read(path)
        .map_err(|error| StartError::Config(format!("cannot read {}: {error}", path.display())))?;
    let text = String::from_utf8_lossy(&text);
    if !text.contains(&format!("{label}-----")) {
        let message = format!("{} holds no {} in PEM form", path.display(), label.to_lowercase());
        return Err(StartError::Config(message));
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}

impl TlsConfig {
    pub(super) fn secure(&self, server: Server) -> Result<Server, StartError> {
        let certificate = read_pem(&self.cert, "CERTIFICATE")?;
        let identity = Identity::from_pem(certificate, read_pem(&self.key, "PRIVATE KEY")?);
        let mut tls = ServerTlsConfig::new().identity(identity).timeout(HANDSHAKE);
        if let Some(authority) = &self.client_ca {
            tls = tls.client_ca_root(Certificate::from_pem(read_pem(authority, "CERTIFICATE")?));
        }
        server.tls_config(tls).map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            let (cert, key) = (self.cert.display(), self.key.display());
            StartError::Config(format!("cannot use {cert} with {key} for TLS: {cause}"))
        })
    }
}
