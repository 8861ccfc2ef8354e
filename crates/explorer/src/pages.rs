//! A table that is cheap to copy and then change in a few places.

use std::{
    ops::{Index, IndexMut},
    sync::Arc,
};

/// Copies share each page of `N` items until they write to it.
#[derive(Clone)]
pub(crate) struct Pages<T, const N: usize>(Vec<Arc<[T; N]>>);

impl<T: Copy + Default, const N: usize> Pages<T, N> {
    pub fn new(length: usize) -> Self {
        Self(vec![[T::default(); N].into(); length.div_ceil(N)])
    }
}

impl<T, const N: usize> Index<usize> for Pages<T, N> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index / N][index % N]
    }
}

impl<T: Clone, const N: usize> IndexMut<usize> for Pages<T, N> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.0[index / N])[index % N]
    }
}
