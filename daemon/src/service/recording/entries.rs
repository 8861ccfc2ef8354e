//! Pages of a recording's journal.

use std::{iter, ops::Range};

use framestep_api::v1;
use framestep_recording::{Archive, ArchiveError, Line};
use framestep_session::{Entry, Paired};
use framestep_types::Console;

use crate::{
    Result,
    catalog::Page,
    service::to_wire::{self, or_empty},
};

const PAGE_BYTES: usize = 1 << 20;

fn entry(index: u64, console: Console, json: String) -> Result<v1::Entry> {
    let mut line =
        Line::parse(&json).map_err(|cause| ArchiveError::Line { line: index + 1, cause })?;
    line.entry = line.entry.of_console(console);
    let Entry { action, digests, .. } = &line.entry;
    Ok(v1::Entry {
        index,
        branch: line.branch,
        op: action.name().into(),
        frame: line.entry.frame,
        state_digest: digests.state.to_string(),
        screen_digest: digests.screen.to_string(),
        inputs: action.inputs().iter().map(|&input| input.into()).collect(),
        events: line.borrow_events().iter().map(to_wire::event).collect(),
        json,
    })
}

pub(super) fn list(
    archive: &Archive,
    page: Page,
    branch: Option<u32>,
) -> Result<v1::ListEntriesResponse> {
    let from = page.after.map_or(0, |after| after.saturating_add(1)) as usize;
    let journal = archive.journal();
    let branch = branch.map(|number| journal.branch(Some(number))).transpose()?;
    let ranges: Box<dyn Iterator<Item = Range<usize>>> = match &branch {
        None => Box::new(iter::once(from..journal.entries().end)),
        Some(branch) => Box::new(branch.ranges(from)),
    };
    let mut listed = v1::ListEntriesResponse::default();
    let mut bytes = 0;
    for text in ranges.flat_map(|entries| journal.read_texts(entries)) {
        if listed.entries.len() == page.size || bytes >= PAGE_BYTES {
            listed.next_page_token = or_empty(listed.entries.last().map(|entry| entry.index));
            break;
        }
        let (index, text) = text?;
        bytes += text.len();
        listed.entries.push(entry(index as u64, journal.console(), text)?);
    }
    Ok(listed)
}
