//! How a stored type is tied to the live type that it stands for.

use std::sync::Arc;

use framestep_store::StoreError;
use serde::{Serialize, de::DeserializeOwned};

/// The form of a live value on disk. Stored values exist only while one is read or written.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    type Live;

    fn from_live(live: &Self::Live) -> Self;
    fn into_live(self) -> Self::Live;

    fn encode(live: &Self::Live) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(512);
        ciborium::into_writer(&Self::from_live(live), &mut bytes)
            .expect("a record is plain data, and a vector takes any write");
        bytes
    }

    fn decode(bytes: &[u8]) -> Result<Self::Live, StoreError> {
        ciborium::from_reader(bytes)
            .map(Self::into_live)
            .map_err(|error| StoreError::Damaged(format!("a record cannot be read ({error})")))
    }

    /// The same in a zstd frame.
    fn compress(live: &Self::Live) -> Vec<u8> {
        let frame = zstd::bulk::compress(&Self::encode(live), 1);
        frame.expect("compressing into memory cannot fail")[..].into()
    }

    fn decompress(frame: &[u8]) -> Result<Self::Live, StoreError> {
        let damaged = |error| StoreError::Damaged(format!("a record cannot be unpacked ({error})"));
        Self::decode(&zstd::decode_all(frame).map_err(damaged)?)
    }
}

impl<S: Stored> Stored for Option<S> {
    type Live = Option<S::Live>;

    fn from_live(live: &Self::Live) -> Self {
        live.as_ref().map(S::from_live)
    }

    fn into_live(self) -> Self::Live {
        self.map(S::into_live)
    }
}

impl<S: Stored> Stored for Vec<S> {
    type Live = Vec<S::Live>;

    fn from_live(live: &Self::Live) -> Self {
        live.iter().map(S::from_live).collect()
    }

    fn into_live(self) -> Self::Live {
        self.into_iter().map(S::into_live).collect()
    }
}

/// A box stands for a value that is shared while it is live. It adds no byte.
impl<S: Stored> Stored for Box<S> {
    type Live = Arc<S::Live>;

    fn from_live(live: &Self::Live) -> Self {
        Box::new(S::from_live(live))
    }

    fn into_live(self) -> Self::Live {
        Arc::new(S::into_live(*self))
    }
}

/// Lists the types that are stored as they are.
macro_rules! stored_as_is {
    ($($type:ty),* $(,)?) => {$(
        impl Stored for $type {
            type Live = Self;

            fn from_live(live: &Self) -> Self {
                Clone::clone(live)
            }

            fn into_live(self) -> Self {
                self
            }
        }
    )*};
}

/// Declares stored structs and their conversions. `name = live_name` ties a stored field to a live
/// one of another name. A live field that is added or renamed does not compile until it is listed.
macro_rules! stored_structs {
    ($(
        $stored:ident for $live:ident {
            $($(#[$attribute:meta])* $field:ident $(= $live_field:ident)?: $type:ty),* $(,)?
        }
    )*) => {$(
        #[derive(Serialize, Deserialize)]
        pub(crate) struct $stored { $($(#[$attribute])* $field: $type),* }

        impl Stored for $stored {
            type Live = $live;

            fn from_live($live { $($($live_field:)? $field),* }: &$live) -> Self {
                Self { $($field: Stored::from_live($field)),* }
            }

            fn into_live(self) -> $live {
                $(let $field = self.$field.into_live();)*
                $live { $($($live_field:)? $field),* }
            }
        }
    )*};
}

/// Declares stored enums, whose variants are written in snake case, and their conversions.
macro_rules! stored_enums {
    ($($stored:ident for $live:ident { $($variant:ident),* $(,)? })*) => {$(
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum $stored { $($variant),* }

        impl Stored for $stored {
            type Live = $live;

            fn from_live(live: &$live) -> Self {
                match live { $($live::$variant => Self::$variant),* }
            }

            fn into_live(self) -> $live {
                match self { $(Self::$variant => $live::$variant),* }
            }
        }
    )*};
}

pub(super) use {stored_as_is, stored_enums, stored_structs};
