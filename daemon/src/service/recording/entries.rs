//! Pages of a recording's journal.

use std::sync::Arc;

use framestep_api::v1;
use framestep_recording::{ArchiveError, Line};
use framestep_session::Entry;

use crate::{
    Result,
    catalog::{Catalog, Page, RecordingRecord},
    service::to_wire::{self, or_empty},
};

const PAGE_BYTES: usize = 1 << 20;

fn entry(index: u64, json: String) -> Result<v1::Entry> {
    let line = Line::parse(&json).map_err(|cause| ArchiveError::Line { line: index + 1, cause })?;
    let Entry { action, digests, .. } = &line.entry;
    Ok(v1::Entry {
        index,
        branch: line.branch,
        op: action.name().into(),
        frame: line.entry.frame,
        state_digest: digests.state.to_string(),
        screen_digest: digests.screen.to_string(),
        inputs: action.inputs().iter().map(|&input| input.into()).collect(),
        events: line.events().iter().map(to_wire::event).collect(),
        json,
    })
}

/// Without a branch, reading starts at the page's first line. A branch needs the whole journal, to
/// follow its restores.
pub(super) fn list(
    catalog: &Arc<Catalog>,
    record: &RecordingRecord,
    page: Page,
    branch: Option<u32>,
) -> Result<v1::ListEntriesResponse> {
    let from = page.after.map_or(0, |after| after.saturating_add(1));
    let archive = branch.map(|_| catalog.archive(record)).transpose()?;
    let lines: Box<dyn Iterator<Item = (u64, Result<String, ArchiveError>)>> = match &archive {
        None => Box::new((from..record.totals.entries).zip(catalog.lines(&record.id, from))),
        Some(archive) => {
            let journal = archive.journal();
            let indexes = journal.branch(branch)?.entries().to_vec();
            let later = indexes.into_iter().filter(move |&index| index as u64 >= from);
            Box::new(later.map(|index| (index as u64, Ok(journal.texts()[index].to_string()))))
        }
    };
    let mut listed = v1::ListEntriesResponse::default();
    let mut bytes = 0;
    for (index, text) in lines {
        if listed.entries.len() == page.size || bytes >= PAGE_BYTES {
            listed.next_page_token = or_empty(listed.entries.last().map(|entry| entry.index));
            break;
        }
        let text = text?;
        bytes += text.len();
        listed.entries.push(entry(index, text)?);
    }
    Ok(listed)
}
