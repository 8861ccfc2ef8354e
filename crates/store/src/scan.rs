use std::{ops::Bound, sync::Arc};

use sled::IVec;

use crate::{
    Result, Table,
    trees::{Hidden, Trees},
};

/// Makes an item of a key and its record, or nothing if it has just been deleted.
type Load<T> = fn(&Trees, Table, &[u8], IVec) -> Result<Option<T>>;

/// The keys of a range in ascending order, or descending from the back. It is no snapshot: writes
/// made while it runs may or may not appear. A damaged value is an error, and the scan goes on after it.
pub struct Scan<T>(Option<Result<Cursor<T>>>);

struct Cursor<T> {
    records: sled::Iter,
    hidden: Arc<Hidden>,
    table: Table,
    load: Load<T>,
    trees: Arc<Trees>,
}

impl Scan<(Vec<u8>, Vec<u8>)> {
    pub(crate) fn of_values(
        trees: Result<Arc<Trees>>,
        table: Table,
        prefix: &[u8],
        from: Option<&[u8]>,
    ) -> Self {
        Self::new(trees, table, prefix, from, |trees, table, key, record| {
            Ok(trees.value(table, key, record)?.map(|value| (key.to_vec(), value)))
        })
    }
}

impl<T> Scan<T> {
    pub(crate) fn new(
        trees: Result<Arc<Trees>>,
        table: Table,
        prefix: &[u8],
        from: Option<&[u8]>,
        load: Load<T>,
    ) -> Self {
        let trees = match trees {
            Ok(trees) => trees,
            Err(error) => return Self(Some(Err(error))),
        };
        let hidden = trees.hidden();
        let start = from.unwrap_or(prefix).max(prefix);
        if !start.starts_with(prefix) || hidden.covers(table, prefix) {
            return Self(None);
        }
        let end = prefix.iter().rposition(|&byte| byte != 0xFF).map_or(Bound::Unbounded, |last| {
            Bound::Excluded([&prefix[..last], &[prefix[last] + 1]].concat())
        });
        let records = trees.tree(table as u8).range((Bound::Included(start.to_vec()), end));
        Self(Some(Ok(Cursor { records, hidden, table, load, trees })))
    }

    fn advance(
        &mut self,
        step: fn(&mut sled::Iter) -> Option<<sled::Iter as Iterator>::Item>,
    ) -> Option<Result<T>> {
        let Some(Ok(cursor)) = &mut self.0 else { return self.0.take()?.err().map(Err) };
        let end = loop {
            match step(&mut cursor.records) {
                Some(Ok((key, _))) if cursor.hidden.covers(cursor.table, &key) => {}
                Some(Ok((key, record))) => {
                    let item = (cursor.load)(&cursor.trees, cursor.table, &key, record).transpose();
                    if item.is_some() {
                        return item;
                    }
                }
                Some(Err(error)) => break Some(Err(error.into())),
                None => break None,
            }
        };
        self.0 = None;
        end
    }
}

impl<T> Iterator for Scan<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.advance(Iterator::next)
    }

    fn last(mut self) -> Option<Result<T>> {
        self.next_back()
    }
}

impl<T> DoubleEndedIterator for Scan<T> {
    fn next_back(&mut self) -> Option<Result<T>> {
        self.advance(DoubleEndedIterator::next_back)
    }
}
