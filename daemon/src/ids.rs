//! This node's ids, new secrets, and the wall clock.

use std::{
    fmt::{self, Debug},
    str::FromStr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{SystemTime, UNIX_EPOCH},
};

use framestep_api::Reason;
use framestep_types::{Digest, NodeName, ParseError, SessionId};
use serde::{Deserialize, Serialize};

use crate::{Refusal, Result};

/// Crockford's base 32, in lower case.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const RANDOM_CHARACTERS: usize = 11;

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// 128 random bits as hex.
pub(crate) fn secret() -> String {
    hex::encode(random::<16>())
}

pub(crate) fn unix_us() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as u64)
}

/// Of the same form as every other id.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ExplorationId(SessionId);

impl ExplorationId {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl FromStr for ExplorationId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse().map(Self).map_err(|_| {
            ParseError(format!("{text:?} is not an exploration id; ids look like local.7k3f9x2abq"))
        })
    }
}

impl fmt::Display for ExplorationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Makes ids that end in the number of this boot. That tells a session lost in a crash from one that
/// never existed, with nothing written to disk for it.
#[derive(Clone)]
pub(crate) struct Ids {
    pub node: NodeName,
    pub boot: u64,
}

impl Ids {
    pub fn fresh<Id: FromStr<Err: Debug>>(&self) -> Id {
        let random =
            random::<RANDOM_CHARACTERS>().map(|byte| char::from(ALPHABET[usize::from(byte) % 32]));
        let text = format!("{}.{}{}", self.node, String::from_iter(random), self.boot);
        text.parse().expect("a node name, a dot and a short lower-case part make an id")
    }

    /// The same id for the same digest, so that a resent request finds what it made.
    pub fn derived<Id: FromStr<Err: Debug>>(&self, digest: Digest) -> Id {
        let text =
            format!("{}.{}", self.node, hex::encode(&digest.0[..SessionId::MAX_LOCAL_PART / 2]));
        text.parse().expect("a node name, a dot and hex digits make an id")
    }

    /// Refuses another node's id.
    pub fn parse<Id: FromStr<Err = ParseError>>(&self, text: &str) -> Result<Id> {
        let id = text.parse()?;
        self.check_node(text.split_once('.').map_or(text, |(node, _)| node))?;
        Ok(id)
    }

    pub fn check_node(&self, wanted: &str) -> Result<()> {
        if wanted == self.node.as_str() {
            return Ok(());
        }
        let message = format!(
            "that belongs to node {wanted:.63?} and this is node \"{}\", which does not forward; call the right daemon, \
             or send framestep-node through the fleet's proxy",
            self.node
        );
        Err(Refusal::new(Reason::WrongNode, message))
    }

    pub fn is_from_earlier_boot(&self, local_part: &str) -> bool {
        let boot =
            local_part.get(RANDOM_CHARACTERS..).and_then(|digits| digits.parse::<u64>().ok());
        boot.is_some_and(|boot| (1..self.boot).contains(&boot))
    }
}

/// Unix microseconds that never repeat or go back within a run, so that they also order what is made.
pub(crate) fn creation_time() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = unix_us();
    let next = |last: u64| now.max(last + 1);
    next(LAST.fetch_update(Relaxed, Relaxed, |last| Some(next(last))).unwrap_or(now))
}
