//! What the parts of a snapshot share.

/// A field that was added later is left out while it has its default.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
