//! Large memories that many steps leave alone. Clones of a machine share them.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use framestep_types::Digest;

#[derive(Clone)]
struct Sealed {
    bytes: Vec<u8>,
    digest: OnceLock<Digest>,
}

/// Copy on write. Unlike `Arc::make_mut`, only the first write after a seal pays for an atomic.
#[derive(Clone)]
pub(crate) struct Shared {
    /// Empty while sealed.
    own: Vec<u8>,
    sealed: Option<Arc<Sealed>>,
}

impl Shared {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { own: bytes, sealed: None }
    }

    /// From here on a clone costs no copy.
    pub fn seal(&mut self) {
        if !self.own.is_empty() {
            let bytes = std::mem::take(&mut self.own);
            self.sealed = Some(Arc::new(Sealed { bytes, digest: OnceLock::new() }));
        }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut Vec<u8> {
        if self.sealed.is_some() {
            self.unseal();
        }
        &mut self.own
    }

    #[cold]
    fn unseal(&mut self) {
        if let Some(sealed) = self.sealed.take() {
            self.own = Arc::unwrap_or_clone(sealed).bytes;
        }
    }

    /// Computed once for as long as nothing is written.
    pub fn digest(&self) -> Digest {
        let compute = || Digest::of(self);
        self.sealed.as_ref().map_or_else(compute, |sealed| *sealed.digest.get_or_init(compute))
    }
}

impl Deref for Shared {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.sealed.as_ref().map_or(&self.own, |sealed| &sealed.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_reaches_neither_a_clone_nor_a_remembered_digest() {
        let mut first = Shared::new(vec![1, 2]);
        first.seal();
        let second = first.clone();
        for value in [3, 4] {
            first.digest();
            first.get_mut()[0] = value;
            first.seal();
            assert_eq!(first.digest(), Digest::of(&[value, 2]));
        }
        assert_eq!((&second[..], second.digest()), (&[1, 2][..], Digest::of(&[1, 2])));
    }
}
