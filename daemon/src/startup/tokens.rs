//! The tokens of the config and of the tokens file.

use std::{collections::HashMap, sync::Arc, time::Duration};

use framestep_types::ContentHash;
use serde::Deserialize;

use super::{Config, StartError, TokenEntry, config::read_toml};
use crate::{Bearer, Tokens};

const RELOAD_PERIOD: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensFile {
    #[serde(default)]
    tokens: Vec<TokenEntry>,
}

pub(super) fn load(config: &Config) -> Result<Tokens, StartError> {
    if config.tokens.is_empty() && config.tokens_file.is_none() {
        return Ok(Tokens::auth_off());
    }
    Ok(Tokens::new(read(config)?))
}

fn read(config: &Config) -> Result<HashMap<ContentHash, Bearer>, StartError> {
    let mut entries = config.tokens.clone();
    if let Some(path) = &config.tokens_file {
        entries.extend(read_toml::<TokensFile>(path)?.tokens);
    }
    let mut bearers = HashMap::new();
    for entry in entries {
        let bearer =
            Bearer { principal: entry.principal.as_str().into(), operator: entry.operator };
        let earlier = bearers.insert(entry.hash()?, bearer.clone());
        if earlier.is_some_and(|earlier| earlier != bearer) {
            let message =
                format!("the token of {:?} is listed twice with different rights", entry.principal);
            return Err(StartError::Config(message));
        }
    }
    Ok(bearers)
}

/// Polls, because a mounted secret is replaced by swapping a link, which file watchers miss.
pub(super) async fn keep_reloading(tokens: Arc<Tokens>, config: Config) {
    let mut last_fault = None;
    loop {
        tokio::time::sleep(RELOAD_PERIOD).await;
        let changed = read(&config).map(|bearers| tokens.replace(bearers));
        let changed = changed.map_err(|error| error.to_string());
        match &changed {
            Ok(true) => tracing::info!("reloaded the tokens"),
            Err(fault) if last_fault.as_ref() != Some(fault) => {
                tracing::error!(fault, "keeping the old tokens")
            }
            _ => {}
        }
        last_fault = changed.err();
    }
}
