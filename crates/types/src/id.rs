use std::{fmt, str::FromStr};

use crate::{ParseError, serde_as_text};

const MAX_NODE_NAME: usize = 63;
const MAX_LOCAL_PART: usize = 24;

/// A daemon's name: lower-case letters, digits and hyphens, as in a DNS label.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeName(String);

impl NodeName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for NodeName {
    fn default() -> Self {
        Self("local".into())
    }
}

fn is_node_name(text: &str) -> bool {
    (1..=MAX_NODE_NAME).contains(&text.len())
        && text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_local_part(text: &str) -> bool {
    (1..=MAX_LOCAL_PART).contains(&text.len())
        && text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'))
}

impl FromStr for NodeName {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if is_node_name(text) {
            Ok(Self(text.into()))
        } else {
            Err(ParseError(format!(
                "{text:?} is not a node name: use 1 to {MAX_NODE_NAME} lower-case letters, digits and hyphens"
            )))
        }
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(NodeName);

macro_rules! id_type {
    ($name:ident, $what:literal) => {
        #[doc = concat!("The id of a ", $what, ": its node's name, a dot, and an opaque part.")]
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::sync::Arc<str>);

        impl $name {
            /// The longest opaque part.
            pub const MAX_LOCAL_PART: usize = MAX_LOCAL_PART;

            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn node(&self) -> &str {
                self.0.split_once('.').map_or("", |(node, _)| node)
            }

            pub fn local_part(&self) -> &str {
                self.0.split_once('.').map_or("", |(_, local)| local)
            }
        }

        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                match text.split_once('.') {
                    Some((node, local)) if is_node_name(node) && is_local_part(local) => {
                        Ok(Self(text.into()))
                    }
                    _ => Err(ParseError(format!(
                        "{text:?} is not a {} id; ids look like local.7k3f9x2abq",
                        $what
                    ))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        serde_as_text!($name);
    };
}

id_type!(SessionId, "session");
id_type!(CheckpointId, "checkpoint");
id_type!(RecordingId, "recording");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_names_its_node() {
        let id: SessionId = "farm-2.7k3f9x2abq".parse().unwrap();
        assert_eq!((id.node(), id.local_part()), ("farm-2", "7k3f9x2abq"));
    }

    #[test]
    fn text_that_is_no_id_is_refused() {
        for text in ["", "local", "local.", ".abc", "local.a.b", "Local.abc", "local.../x"] {
            assert!(text.parse::<SessionId>().is_err(), "{text}");
        }
    }
}
