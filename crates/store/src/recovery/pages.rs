//! sled's pages, which are the nodes of its trees. Each is its last whole copy in the log, and the
//! changes since.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    fields::Fields,
    log::{Kind, Log, Place, SEGMENT_BYTES},
    snapshot::Snapshot,
};
use crate::Result;

/// Pages 0 and 1 are sled's own. Then each tree gets a leaf and a root as it is made, beginning with
/// the default tree. That leaf stays the tree's leftmost.
pub(super) const DEFAULT_LEAF: u64 = 2;

pub(super) fn first_pages(tree: u8) -> [u64; 2] {
    let leaf = DEFAULT_LEAF + 2 * (1 + u64::from(tree));
    [leaf, leaf + 1]
}

struct Page {
    is_free: bool,
    /// The page to its right, or 0.
    next: u64,
    /// The whole copy comes first.
    places: Vec<Place>,
}

#[derive(Default)]
pub(super) struct Node {
    /// Of a leaf.
    pub entries: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The node to its right.
    pub next: Option<u64>,
    pub children: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Pages {
    pages: BTreeMap<u64, Page>,
    /// The positions that could not be read.
    pub gaps: Vec<Range<u64>>,
}

impl Pages {
    /// Reads past gaps up to the position `flushed`. After that the first gap is where a crash cut
    /// the log, as sled judges too. The transaction that it cut is left out whole.
    pub fn read(log: &mut Log, flushed: u64) -> Result<Self> {
        let mut pages = Self::default();
        let mut next_in_tail = flushed / SEGMENT_BYTES;
        let mut transaction_end = 0;
        let mut held_back = Vec::new();
        for number in log.segments.keys().copied().collect::<Vec<_>>() {
            if number > next_in_tail {
                break;
            }
            let mut from = number * SEGMENT_BYTES;
            while from / SEGMENT_BYTES == number {
                let gap = log.visit(from, |message, place| {
                    if message.kind == Kind::Transaction {
                        let end = Fields(message.body).little_endian(8).unwrap_or_default();
                        transaction_end = transaction_end.max(end);
                    }
                    // The first field of a node. sled's own pages hold other things.
                    let is_node = message.kind == Kind::WholePage && message.page >= DEFAULT_LEAF;
                    let next =
                        Fields(message.body).number().filter(|_| is_node).unwrap_or_default();
                    held_back.push((message.kind, message.page, next, place));
                    if place.position + message.length() > transaction_end {
                        held_back.drain(..).for_each(|(kind, page, next, place)| {
                            pages.add(kind, page, next, place)
                        });
                    }
                })?;
                let Some(gap) = gap else { break };
                if number == next_in_tail {
                    return Ok(pages);
                }
                from = gap.end;
                pages.gaps.push(gap);
            }
            next_in_tail = next_in_tail.max(number + 1);
        }
        Ok(pages)
    }

    fn add(&mut self, kind: Kind, number: u64, next: u64, place: Place) {
        match kind {
            Kind::WholePage | Kind::FreedPage => {
                self.pages.insert(
                    number,
                    Page { is_free: kind == Kind::FreedPage, next, places: vec![place] },
                );
            }
            // With no copy to change, it was replaced later and the copy's segment used again.
            Kind::PageChange => {
                self.pages.get_mut(&number).map_or((), |page| page.places.push(place))
            }
            Kind::Cancelled | Kind::Padding | Kind::Transaction => {}
        }
    }

    /// Whether a page is gone, or is older than the snapshot knew it. Pages are numbered without
    /// gaps, and one that was freed still has its message.
    pub fn lacks_any(&self, snapshot: &Snapshot) -> bool {
        let count = self.pages.len() as u64;
        let newest = |number| Some(self.pages.get(&number)?.places.last()?.position);
        self.pages.iter().any(|(&number, page)| number >= count || page.next >= count)
            || snapshot.newest.iter().zip(0..).any(|(&known, number)| newest(number) < Some(known))
    }

    pub fn segments_in_use(&self) -> BTreeSet<u64> {
        let places = self.pages.values().flat_map(|page| &page.places);
        places.map(|place| place.position / SEGMENT_BYTES).collect()
    }

    /// The nodes of our trees, the one that was changed last coming last.
    pub fn nodes_by_age(&self) -> Vec<u64> {
        let ours = self.pages.range(first_pages(0)[0]..).filter(|(_, page)| !page.is_free);
        let mut numbers: Vec<_> = ours.map(|(&number, _)| number).collect();
        numbers.sort_by_key(|number| self.pages[number].places.last().map(|place| place.position));
        numbers
    }

    pub fn node(&self, log: &Log, number: u64) -> Result<Option<Node>> {
        let places = self.pages.get(&number).into_iter().flat_map(|page| &page.places);
        let bodies = places.map(|place| log.read(place.offset, place.length));
        Ok(Node::decode(&bodies.collect::<Result<Vec<_>>>()?))
    }
}

impl Node {
    fn decode(bodies: &[Vec<u8>]) -> Option<Self> {
        const LEAF: u8 = 0;
        const SET: u8 = 0;
        const DELETE: u8 = 1;
        const BEGIN_MERGE: u8 = 2;
        const END_MERGE: u8 = 3;

        let (copy, changes) = bodies.split_first()?;
        let mut fields = Fields(copy);
        let next = Some(fields.number()?).filter(|&page| page != 0);
        let mut node = Self { next, ..Self::default() };
        let mut merging_child = fields.number()?;
        let _is_merging = fields.byte()?;
        // Keys leave out the bytes that the node's bounds share.
        let shared = usize::from(fields.byte()?);
        let prefix = fields.bytes()?.get(..shared)?;
        let _upper_bound = fields.bytes()?;
        let is_leaf = fields.byte()? == LEAF;
        let count = fields.number()?;
        let keys = (0..count).map(|_| fields.bytes()).collect::<Option<Vec<_>>>()?;
        for key in keys {
            if is_leaf {
                node.entries.insert([prefix, key].concat(), fields.bytes()?.to_vec());
            } else {
                node.children.push(fields.number()?);
            }
        }
        for change in changes {
            let mut fields = Fields(change);
            match fields.byte()? {
                SET => drop(
                    node.entries
                        .insert([prefix, fields.bytes()?].concat(), fields.bytes()?.to_vec()),
                ),
                DELETE => drop(node.entries.remove(&[prefix, fields.bytes()?].concat())),
                BEGIN_MERGE => merging_child = fields.number()?,
                END_MERGE => node.children.retain(|&child| child != merging_child),
                _ => {}
            }
        }
        Some(node)
    }
}
