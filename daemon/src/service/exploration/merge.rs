//! Merging discoveries, which anyone may have made up.

use framestep_api::v1;
use prost::{
    Message,
    bytes::Bytes,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};

use super::search::refusal;
use crate::{Charge, Refusal, Result, limits::check};

pub(super) const MAX_ENCODED_BYTES: u64 = 64 << 20;

/// The largest thing that may be repeated at each depth of a `DiscoveriesList`.
const ITEM_BYTES: [usize; 5] = [
    size_of::<v1::Discoveries>(),
    size_of::<v1::Discovery>(),
    size_of::<String>(),
    size_of::<v1::Instruction>(),
    size_of::<v1::Place>(),
];

/// Takes an encoded `DiscoveriesList`, and gives an encoded `Discoveries`. Blocks.
pub(super) fn merge(list: Vec<u8>, memory: &Charge) -> Result<Vec<u8>> {
    let bytes = list.len() as u64 + decoded_bytes(&list, &ITEM_BYTES);
    let most = framestep_explorer::MAX_MEMORY_BYTES;
    check("merge_memory_bytes", most, bytes, "bytes of decoded discoveries")?;
    memory.grow_to(bytes)?;
    let list = v1::DiscoveriesList::decode(Bytes::from(list)).map_err(|error| {
        Refusal::invalid(format!("the chunks are not one DiscoveriesList: {error}"))
    })?;
    Ok(framestep_explorer::merge(list.discoveries).map_err(refusal)?.encode_to_vec())
}

/// About the most that decoding adds, since two bytes of a list can become a struct of a thousand.
/// Whatever parses as a message counts as one.
fn decoded_bytes(mut message: &[u8], item_bytes: &[usize]) -> u64 {
    let Some((&each, deeper)) = item_bytes.split_first() else { return 0 };
    let mut total = 0;
    while let Ok((tag, wire_type)) = decode_key(&mut message) {
        if wire_type != WireType::LengthDelimited {
            if skip_field(wire_type, tag, &mut message, DecodeContext::default()).is_err() {
                break;
            }
            continue;
        }
        let length = decode_varint(&mut message).map_or(usize::MAX, |length| length as usize);
        let Some(item) = message.split_off(..length) else { break };
        total += each as u64 + decoded_bytes(item, deeper);
    }
    total
}
