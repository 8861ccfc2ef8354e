//! Reads the whole records out of an inspected database.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::{
    Harm, Inspection,
    pages::{Node, first_pages},
};
use crate::{
    Batch, Result, Table,
    record::{self, ChunksId},
    trees::{CHUNKS, GARBAGE, Hidden},
};

pub(crate) struct Salvage {
    pub inspection: Inspection,
    /// How many were read so far.
    pub records: u64,
    /// The tables' leaves that are still to be read. Where a lost write leaves a key in two, the
    /// newer comes later.
    leaves: VecDeque<(Table, u64)>,
    leaves_of_chunks: HashMap<ChunksId, Vec<u64>>,
    deleted: Hidden,
}

impl Salvage {
    pub fn new(inspection: Inspection) -> Result<Self> {
        let mut salvage = Self {
            inspection,
            records: 0,
            leaves: VecDeque::new(),
            leaves_of_chunks: HashMap::new(),
            deleted: Hidden::default(),
        };
        let trees = match salvage.leaves_in_order()? {
            Some(trees) => trees,
            None => salvage.every_leaf()?,
        };
        for number in salvage.inspection.pages.nodes_by_age() {
            let Some(&tree) = trees.get(&number) else { continue };
            let node = salvage.node(number)?;
            match tree {
                CHUNKS => {
                    for id in node.entries.keys().flat_map(|key| key.first_chunk()) {
                        let leaves = salvage.leaves_of_chunks.entry(*id).or_default();
                        if leaves.last() != Some(&number) {
                            leaves.push(number);
                        }
                    }
                }
                GARBAGE => salvage.deleted.0.extend(node.entries.into_keys()),
                table => salvage.leaves.push_back((Table::ALL[usize::from(table) - 1], number)),
            }
        }
        Ok(salvage)
    }

    /// Adds the records of the next leaf to `batch`, or returns false at the end. One that fails its
    /// checksum is noted as damage.
    pub fn read_into(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some((table, leaf)) = self.leaves.pop_front() else { return Ok(false) };
        for (key, stored) in self.node(leaf)?.entries {
            if self.deleted.covers(table, &key) {
                continue;
            }
            let chunks = record::chunks_id(&stored).map(|id| self.chunks(id)).transpose()?;
            match record::value(table, &key, &stored, chunks.unwrap_or_default()) {
                Some(value) => {
                    batch.put(table, key, value);
                    self.records += 1;
                }
                None => self.inspection.note(Harm::Loss, record::fails_checksum(table, &key)),
            }
        }
        Ok(true)
    }

    fn node(&self, number: u64) -> Result<Node> {
        self.inspection.pages.node(&self.inspection.log, number).map(Option::unwrap_or_default)
    }

    fn chunks(&self, id: ChunksId) -> Result<Vec<u8>> {
        let mut chunks = BTreeMap::new();
        for &leaf in self.leaves_of_chunks.get(&id).into_iter().flatten() {
            chunks.extend(
                self.node(leaf)?.entries.into_iter().filter(|(key, _)| key.starts_with(&id)),
            );
        }
        Ok(chunks.into_values().collect::<Vec<_>>().concat())
    }

    /// The tree of each leaf, found by going right from its first, unless writes were lost. This leaves
    /// out the stale leaves of splits and merges that a crash cut short.
    fn leaves_in_order(&mut self) -> Result<Option<HashMap<u64, u8>>> {
        if self.inspection.harm() == Some(Harm::Loss) {
            return Ok(None);
        }
        let mut trees = HashMap::new();
        for tree in CHUNKS..=GARBAGE {
            let mut next = Some(first_pages(tree)[0]);
            while let Some(number) = next {
                let node = self.inspection.pages.node(&self.inspection.log, number)?;
                let (Some(node), None) = (node, trees.insert(number, tree)) else {
                    self.inspection.note_missing_pages();
                    return Ok(None);
                };
                next = node.next;
            }
        }
        Ok(Some(trees))
    }

    /// The tree of every node. A record's checksum tells its table. For the rest, each tree spreads
    /// along its pointers, both ways, so that one lost node cuts no others off.
    fn every_leaf(&self) -> Result<HashMap<u64, u8>> {
        let numbers = self.inspection.pages.nodes_by_age();
        let mut trees: HashMap<_, _> = (CHUNKS..=GARBAGE)
            .flat_map(|tree| first_pages(tree).map(|page| (page, tree)))
            .collect();
        let mut joined: HashMap<u64, Vec<u64>> = HashMap::new();
        for &number in &numbers {
            let node = self.node(number)?;
            trees.extend(table_by_checksum(&node).map(|table| (number, table as u8)));
            for neighbour in node.children.into_iter().chain(node.next) {
                joined.entry(number).or_default().push(neighbour);
                joined.entry(neighbour).or_default().push(number);
            }
        }
        let mut reached: VecDeque<_> =
            numbers.iter().copied().filter(|number| trees.contains_key(number)).collect();
        while let Some(number) = reached.pop_front() {
            let tree = trees[&number];
            for neighbour in joined.remove(&number).into_iter().flatten() {
                trees.entry(neighbour).or_insert(tree);
                reached.push_back(neighbour);
            }
        }
        // A wrong guess of chunks does no harm, since the record that names them has their checksum.
        Ok(numbers
            .into_iter()
            .map(|number| (number, *trees.get(&number).unwrap_or(&CHUNKS)))
            .collect())
    }
}

fn table_by_checksum(node: &Node) -> Option<Table> {
    let holds = |&table: &Table| {
        node.entries.iter().any(|(key, stored)| record::is_of_table(table, key, stored))
    };
    Table::ALL.into_iter().find(holds)
}
