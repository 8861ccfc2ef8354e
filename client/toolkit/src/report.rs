//! Reports and comparisons, made by a daemon or in this process.

use framestep_client::{
    Client, Error, Reason, Result,
    v1::{self, ReportFormat},
};
use framestep_recording::Archive;
pub use framestep_report::Options;
use framestep_report::{Comparison, Report};

use crate::game::Cartridge;

/// A report on one recording, or its comparison with a baseline, ready to be put into any format.
pub enum Document {
    OnDaemon(Client, v1::ReportRecordingRequest),
    Report(Box<Report>),
    Comparison(Box<Comparison>),
}

pub struct Rendered {
    pub bytes: Vec<u8>,
    pub regressed: bool,
}

/// The format of a file with this lower-case extension.
pub fn format_of(extension: &str) -> ReportFormat {
    match extension {
        "html" | "htm" => ReportFormat::Html,
        "json" => ReportFormat::Json,
        _ => ReportFormat::Markdown,
    }
}

impl Document {
    /// Of recordings that are stored on one node.
    pub fn on_daemon(client: Client, id: &str, baseline: Option<&str>, options: Options) -> Self {
        let request = v1::ReportRecordingRequest {
            recording_id: id.into(),
            baseline_recording_id: baseline.unwrap_or_default().into(),
            branch: options.branch,
            target_fps: options.target_fps,
            ..Default::default()
        };
        Self::OnDaemon(client, request)
    }

    /// `rom` is for an archive that does not hold its own.
    pub fn of_archives(
        archive: &Archive,
        baseline: Option<&Archive>,
        rom: Option<Cartridge>,
        options: Options,
    ) -> Result<Self> {
        let unusable = |error| Error::invalid(Reason::InvalidArgument, error);
        Ok(match baseline {
            Some(before) => Self::Comparison(
                Comparison::of(before, archive, rom, &options).map_err(unusable)?.into(),
            ),
            None => Self::Report(Report::of(archive, rom, &options).map_err(unusable)?.into()),
        })
    }

    pub async fn render(&self, format: ReportFormat) -> Result<Rendered> {
        let text = match (self, format) {
            (Self::OnDaemon(client, request), _) => {
                let mut request = request.clone();
                request.set_format(format);
                let (bytes, first) = client.download(request).await?;
                return Ok(Rendered { bytes, regressed: first.regressed });
            }
            (Self::Report(report), ReportFormat::Json) => report.json(),
            (Self::Report(report), ReportFormat::Html) => report.html(),
            (Self::Report(report), _) => report.markdown(),
            (Self::Comparison(comparison), ReportFormat::Json) => comparison.json(),
            (Self::Comparison(comparison), ReportFormat::Html) => comparison.html(),
            (Self::Comparison(comparison), _) => comparison.markdown(),
        };
        let regressed = matches!(self, Self::Comparison(comparison) if comparison.regressed());
        Ok(Rendered { bytes: text.into(), regressed })
    }
}
