//! `explain` and `why`.

use std::path::PathBuf;

use clap::{builder::NonEmptyStringValueParser, value_parser};
use framestep_client::write_atomically;
use framestep_toolkit::text::{fault_in_full, indent, searched, write_in_full};

use crate::{pictures::decode, prelude::*, subject::SubjectArgs};

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    subject: SubjectArgs,
    /// Only the faults that showed in these frames, both ends included [default: all]
    #[arg(long, value_name = "FROM..TO", value_parser = parse::frames)]
    frames: Option<v1::FrameRange>,
    /// Write each fault's picture into this folder, as frame-000123.png
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Enlarge the pictures of --out
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=4))]
    scale: u32,
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<Output> {
        if let Some(folder) = &self.out {
            check_writable(&folder.join("frame.png"))?;
        }
        let investigation = self.subject.open(context).await?;
        let request = v1::ExplainRequest {
            frames: self.frames,
            omit_pictures: self.out.is_none(),
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;

        let mut faults = Vec::new();
        let mut paragraphs = Vec::new();
        for fault in &reply.faults {
            let picture = self.write_picture(fault)?;
            let wrote = picture.as_ref().map(|path| format!("picture: {path}")).unwrap_or_default();
            paragraphs.push(lines([fault_in_full(fault, &investigation.sources), indent(&wrote)]));
            faults.push(join(json::fault(fault), json!({"picture": picture})));
        }
        paragraphs.push(self.summary(&reply));
        let json = fields!(reply; faults: faults, omitted_faults, searched: json::searched(reply.searched.as_ref()));
        let is_sound = reply.faults.iter().all(|fault| !fault.is_error);
        Ok(Output::new(json, joined(paragraphs, "\n\n")).exit(Exit::check(is_sound)))
    }

    fn write_picture(&self, fault: &v1::Fault) -> Result<Option<String>> {
        let Some(folder) = self.out.as_ref().filter(|_| !fault.picture.is_empty()) else {
            return Ok(None);
        };
        let path = folder.join(format!("frame-{:06}.png", fault.frame));
        write_atomically(&path, &decode(&fault.picture)?.scaled(self.scale).to_png())?;
        Ok(Some(path.to_string_lossy().into()))
    }

    fn summary(&self, reply: &v1::ExplainResponse) -> String {
        // The replay may begin before the frames that were asked for, and report nothing there.
        let mut looked_at = reply.searched.unwrap_or_default();
        if let Some(from) = self.frames.and_then(|frames| frames.from_frame) {
            looked_at.has_earlier_frames |= from > looked_at.from_frame;
            looked_at.from_frame = looked_at.from_frame.max(from);
        }
        let frames = searched(Some(&looked_at));
        if reply.faults.is_empty() {
            return format!("no faults in {frames}");
        }
        let errors = reply.faults.iter().filter(|fault| fault.is_error).count() as u64;
        let warnings = reply.faults.len() as u64 - errors;
        let omitted = format!("{} more of the same kinds are left out", reply.omitted_faults);
        let parts = [
            format!("{} and {} in {frames}", count(errors, "error"), count(warnings, "warning")),
            when(reply.omitted_faults > 0, omitted),
            when(self.out.is_none(), "for the pictures, add --out DIR"),
        ];
        joined(parts, "; ")
    }
}

#[derive(clap::Args)]
pub struct Why {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A name or an address, with an optional type: score, wScore:u16, '$C0A0'
    variable: String,
    /// Look back from the end of this frame [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// Only the writes that changed the value
    #[arg(long)]
    changed: bool,
    /// Only the writes that made this true, as in 'lives > 9'
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    made_true: Option<String>,
    /// The most writes to show, up to 1000
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    limit: u32,
}

impl Why {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let investigation = self.subject.open(context).await?;
        let request = v1::FindWritesRequest {
            variable: self.variable.clone(),
            frame: self.frame,
            max_writes: self.limit,
            changed: self.changed,
            made_true: self.made_true.clone().unwrap_or_default(),
            ..Default::default()
        };
        let reply = investigation.ask(request).await?;

        let variable = reply.variable.clone().unwrap_or_default();
        let frame = reply.searched.unwrap_or_default().to_frame;
        let writes = reply.writes.iter().map(|write| write_in_full(write, &investigation.sources));
        let text = lines([
            format!("{} is {} at frame {frame}", self.variable, variable.value_json),
            lines(writes),
            self.summary(&reply),
        ]);
        let json = json!({
            "variable": self.variable,
            "value": json::embedded(&variable.value_json),
            "type": variable.r#type,
            "frame": frame,
            "writes": json::each(&reply.writes, json::write),
            "searched": json::searched(reply.searched.as_ref()),
        });
        Ok(Output::new(json, text))
    }

    fn summary(&self, reply: &v1::FindWritesResponse) -> String {
        let found = reply.writes.len() as u64;
        if found == u64::from(self.limit) {
            return "there may be earlier writes; raise --limit, or give an earlier --frame".into();
        }
        let which = match &self.made_true {
            Some(condition) => format!(" that made {condition} true"),
            None => when(self.changed, " that changed it"),
        };
        let writes = if found == 0 { "no write".into() } else { count(found, "write") };
        format!("{writes}{which} in {}", searched(reply.searched.as_ref()))
    }
}
