//! Large memories that many steps leave alone, or replace whole. Clones of a machine share them.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use framestep_types::Digest;

struct Sealed<T> {
    value: T,
    digest: OnceLock<Digest>,
}

/// Copy on write. Unlike `Arc::make_mut`, only the first write after a seal pays for an atomic.
#[derive(Clone)]
pub(crate) struct Shared<T> {
    /// Exactly one of the two is present.
    own: Option<T>,
    sealed: Option<Arc<Sealed<T>>>,
}

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { own: Some(value), sealed: None }
    }

    /// From here on a clone costs no copy.
    #[inline]
    pub fn seal(&mut self) {
        if let Some(value) = self.own.take() {
            self.sealed = Some(Arc::new(Sealed { value, digest: OnceLock::new() }));
        }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.own_or(T::clone)
    }

    /// Makes the value this one's own. `replace` supplies it if a clone still shares it.
    #[inline]
    pub fn own_or(&mut self, replace: impl FnOnce(&T) -> T) -> &mut T {
        self.own.get_or_insert_with(|| {
            std::hint::cold_path();
            let sealed = self.sealed.take().expect("what is not owned is sealed");
            Arc::try_unwrap(sealed).map_or_else(|shared| replace(&shared.value), |own| own.value)
        })
    }
}

impl Shared<Vec<u8>> {
    /// Computed once for as long as nothing is written.
    pub fn digest(&self) -> Digest {
        let compute = || Digest::of(self);
        self.sealed.as_ref().map_or_else(compute, |sealed| *sealed.digest.get_or_init(compute))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        let sealed = self.sealed.as_ref().map(|sealed| &sealed.value);
        sealed.or(self.own.as_ref()).expect("what is not sealed is owned")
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
