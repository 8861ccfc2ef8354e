/// One page of a list that is ordered by creation time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Page {
    pub size: usize,
    /// Where the page before ended.
    pub after: Option<u64>,
}

impl Page {
    /// The page's items, and where it ends if more follow.
    pub fn take<T>(
        self,
        items: impl Iterator<Item = T>,
        position: impl Fn(&T) -> u64,
    ) -> (Vec<T>, Option<u64>) {
        let mut items: Vec<_> = items.take(self.size + 1).collect();
        let more = items.len() > self.size;
        items.truncate(self.size);
        let end = items.last().filter(|_| more).map(position);
        (items, end)
    }
}
