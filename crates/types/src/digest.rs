use std::{fmt, str::FromStr};

use sha2::Digest as _;

use crate::{ParseError, serde_as_text};

macro_rules! hash_type {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $bytes]);

        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let mut bytes = [0; $bytes];
                hex::decode_to_slice(text, &mut bytes)
                    .map_err(|_| ParseError(format!("{text:.80?} is not {}: expected {} hex digits", $what, $bytes * 2)))?;
                Ok(Self(bytes))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut text = [0; $bytes * 2];
                hex::encode_to_slice(self.0, &mut text).map_err(|_| fmt::Error)?;
                f.pad(str::from_utf8(&text).map_err(|_| fmt::Error)?)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        serde_as_text!($name);
    };
}

hash_type! {
    /// An XXH3-128 digest, big-endian, that names a screen or a state. Fast, and no defence against forgery.
    Digest, 16, "a digest"
}

hash_type! {
    /// The SHA-256 of stored bytes: a ROM, a symbol file, a state, a journal entry.
    ContentHash, 32, "a SHA-256"
}

impl Digest {
    #[inline(never)]
    pub fn of(bytes: &[u8]) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(bytes).to_be_bytes())
    }
}

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        Self::of_parts(&[bytes])
    }

    /// The hash of the parts joined.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let hash = parts.iter().fold(sha2::Sha256::new(), |hash, part| hash.chain_update(part));
        Self(hash.finalize().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_match_their_published_vectors() {
        assert_eq!(Digest::of(b"").to_string(), "99aa06d3014798d86001c324468d497f");
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(abc.parse(), Ok(ContentHash::of_parts(&[b"a", b"bc"])));
    }
}
