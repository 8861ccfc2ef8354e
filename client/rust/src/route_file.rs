//! Routes from archives and controller traces.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek},
    path::Path,
};

use framestep_api::Reason;
use framestep_recording::{Archive, ArchiveError, MAX_ARCHIVE_BYTES};
use framestep_session::Action;
use framestep_trace::RouteStep;

use crate::{Error, Result, Route, RouteItem};

/// A file that tells of a run. Its content decides which kind it is, not its name.
pub enum Evidence {
    Archive(Result<Archive, ArchiveError>),
    Trace(BufReader<File>),
}

impl Evidence {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut file = BufReader::new(File::open(path)?);
            let start = file.fill_buf()?;
            // An archive that was cut to nothing or overwritten must not pass for a trace.
            let named_archive =
                path.extension().is_some_and(|end| end.eq_ignore_ascii_case("fsrec"));
            // The archive's reader also names other emulators' movies.
            let is_binary = start.starts_with(b"PK") || start.starts_with(b"VBM\x1A");
            if !is_binary && (!named_archive || start.contains(&b'{')) {
                return Ok(Self::Trace(file));
            }
            if !path.is_file() {
                // A zip is read from its end, which a pipe cannot do.
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut io::Read::take(file, MAX_ARCHIVE_BYTES), &mut copy)?;
                copy.rewind()?;
                file = BufReader::new(copy);
            }
            Ok(Self::Archive(Archive::from_zip(file, MAX_ARCHIVE_BYTES)))
        };
        open().map_err(|error| Error::file(path, &error))
    }
}

impl Route {
    /// From an archive's branch (`None` is the last) or a controller trace.
    pub fn read(path: &Path, branch: Option<u32>) -> Result<Self> {
        match Evidence::open(path)? {
            Evidence::Archive(Ok(archive)) => Self::of_archive(&archive, branch),
            Evidence::Archive(Err(error @ ArchiveError::Newer(_))) => {
                Err(Error::in_file(Reason::NewerFormat, path, error))
            }
            Evidence::Archive(Err(error)) => Err(Error::in_file(Reason::InvalidFile, path, error)),
            Evidence::Trace(_) if branch.is_some() => {
                Err(Error::in_file(Reason::InvalidArgument, path, "a trace has no branches"))
            }
            Evidence::Trace(file) => framestep_trace::read_route(file)
                .map(Self::from)
                .map_err(|error| Error::in_file(Reason::InvalidFile, path, error)),
        }
    }

    /// Memory writes are left out, since another build keeps its variables elsewhere.
    pub fn of_archive(archive: &Archive, branch: Option<u32>) -> Result<Self> {
        let branch = archive
            .journal()
            .branch(branch)
            .map_err(|error| Error::invalid(Reason::InvalidArgument, error))?;
        let mut route = Self { start_frame: Some(branch.first_frame()), ..Self::default() };
        route.left_out.extend(archive.is_linked().then(|| "the other console".into()));
        for line in branch.read(0) {
            let (index, line) = line.map_err(|error| Error::invalid(Reason::InvalidFile, error))?;
            match &line.entry.action {
                Action::Step { inputs } => {
                    let screen_digest = Some(line.entry.digests.screen);
                    route.items.push(RouteItem::Step { inputs: inputs.clone(), screen_digest });
                }
                Action::Mark { label } => route.items.push(RouteItem::Mark(label.clone())),
                Action::Reboot => route.items.push(RouteItem::Reboot),
                &Action::Clock { seconds } => route.items.push(RouteItem::AdvanceClock { seconds }),
                &Action::Tilt(tilt) => drop(route.tilts.insert(route.items.len(), tilt)),
                Action::Poke { at, .. } => {
                    route.left_out.push(format!("the write to {at} on journal line {}", index + 1))
                }
                Action::Edit { .. } => {
                    route.left_out.push(format!("the edit on journal line {}", index + 1))
                }
                _ => {}
            }
        }
        Ok(route)
    }
}

impl From<framestep_trace::Route> for Route {
    fn from(trace: framestep_trace::Route) -> Self {
        // Only our own exports have digests; other traces' frames need not count from power-on.
        let is_ours = trace
            .steps
            .iter()
            .any(|step| matches!(step, RouteStep::Input { screen_digest: Some(_), .. }));
        let item = |step| match step {
            RouteStep::Input { input, screen_digest } => {
                RouteItem::Step { inputs: vec![input], screen_digest }
            }
            RouteStep::Mark(label) => RouteItem::Mark(label),
        };
        Self {
            start_frame: is_ours.then_some(trace.start_frame),
            items: trace.steps.into_iter().map(item).collect(),
            left_out: trace.ignored.into_iter().collect(),
            ..Self::default()
        }
    }
}
