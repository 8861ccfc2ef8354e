//! `observe`, `status`, `ls` and `close`.

use std::path::PathBuf;

use framestep_client::write_atomically;
use framestep_types::SessionId;

use crate::{pictures, prelude::*};

#[derive(clap::Args)]
pub struct Observe {
    session: SessionId,
    /// Write the picture here instead of showing it in the terminal
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// Enlarge the picture
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=4))]
    scale: u32,
}

impl Observe {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let image = Some(v1::ImageOptions { scale: self.scale, ..Default::default() });
        let capture = Some(v1::Capture { sample_count: 1, image, ..Default::default() });
        let request = v1::ObserveRequest { session_id: self.session.to_string(), capture };
        let reply = context.owner()?.call(request).await?;
        let captured = reply.captured();
        let Some(sample) = captured.samples.first().filter(|sample| !sample.image.is_empty())
        else {
            let cause = &captured.image_error;
            return Err(Failure::unavailable(format!("the daemon sent no picture: {cause}")));
        };
        let events = json!({"events": json::each(&reply.recent_events, json::event)});
        let mut json = join(json::moment(reply.moment()), events);
        let text = text::moment(reply.moment());
        let Some(path) = self.out else {
            if context.json() {
                return Ok(Output::new(json, text));
            }
            if !pictures::can_be_shown() {
                note("the picture is drawn only on a terminal; --out FILE.png writes it");
                return Ok(Output::new(json, text));
            }
            return Ok(Output::new(json, text)
                .verbatim(pictures::for_terminal(&pictures::decode(&sample.image)?)));
        };
        write_atomically(&path, &sample.image)?;
        json["file"] = json!(path.to_string_lossy());
        Ok(Output::new(json, format!("{text}\nwrote {}", path.display())))
    }
}

#[derive(clap::Args)]
pub struct Status {
    session: SessionId,
}

fn labels(session: &v1::Session) -> String {
    joined(session.labels.iter().map(|(key, value)| format!("{key}={value}")), " ")
}

impl Status {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let session = context.owner()?.status(self.session.as_str()).await?;
        let moment = session.moment();
        let grant = |grant: &v1::Grant| {
            let console = when(grant.console > 0, format!(" on console {}", grant.console));
            format!("{} ({}{console})", grant.grant_id, word(grant.right()))
        };
        let game =
            |it: &v1::Session| format!("{} on {}", it.title, word(it.model())).trim().to_owned();
        let partner = session.partner.as_deref().map(|it| format!(", linked to {}", game(it)));
        let grants = session.grants.iter().map(grant);
        let recording = session
            .recording
            .as_ref()
            .map(|recording| format!("{}: {}", recording.recording_id, text::extent(recording)));
        let text = text::facts([
            ("session", format!("{}{}", moment.session_id, when(session.busy, " (busy)"))),
            ("game", game(&session)),
            (
                "console",
                when(
                    session.console > 0,
                    session.console.to_string() + &partner.unwrap_or_default(),
                ),
            ),
            (
                "frame",
                format!(
                    "{} ({:.1} s of play, emulated in {:.2} s)",
                    moment.frame, session.game_seconds, session.execution_seconds
                ),
            ),
            ("revision", moment.revision.to_string()),
            ("holding", buttons(&moment.buttons).to_string()),
            ("state", moment.state_digest.clone()),
            ("screen", moment.screen_digest.clone()),
            ("lease", format!("ends after {} idle", text::span(session.ttl_ms))),
            ("recording", recording.unwrap_or_default()),
            ("symbols", text::symbol_files(&session)),
            ("watches", text::watches(&session.watches)),
            ("labels", labels(&session)),
            ("grants", joined(grants, ", ")),
            (
                "task",
                session.task.as_ref().map(|task| task.instructions.clone()).unwrap_or_default(),
            ),
            ("progress", text::task(moment.task.as_ref())),
            ("locked", text::lock(moment)),
        ]);
        Ok(Output::new(json::session(&session), text))
    }
}

#[derive(clap::Args)]
pub struct List {
    /// Every owner's; needs an operator token when the daemon has tokens
    #[arg(long)]
    all: bool,
}

impl List {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let client = context.owner_unless(self.all)?;
        let listing =
            if self.all { client.all_sessions().await? } else { client.sessions().await? };
        let row = |session: &v1::Session| {
            let moment = session.moment();
            let state = [
                when(session.busy, "busy"),
                when(session.console > 0, "linked"),
                when(!moment.recording_id.is_empty(), "recording"),
                when(moment.lock.is_some(), "locked"),
            ];
            let cells = [
                moment.session_id.clone(),
                session.title.clone(),
                moment.frame.to_string(),
                text::span(session.expires_in_ms),
                joined(state, ", "),
                labels(session),
            ];
            cells.into_iter().chain(self.all.then(|| session.principal.clone()))
        };
        let header = ["SESSION", "GAME", "FRAME", "EXPIRES IN", "STATE", "LABELS", "PRINCIPAL"];
        let text = match listing.items.is_empty() {
            true => "no sessions; `framestep run ROM` starts one".into(),
            false => text::table(
                &header[..header.len() - usize::from(!self.all)],
                listing.items.iter().map(row),
            ),
        };
        Ok(Output::new(json!({"sessions": json::each(&listing.items, json::session)}), text)
            .unreached(&listing.unreached))
    }
}

#[derive(clap::Args)]
pub struct Close {
    #[arg(required_unless_present = "mine")]
    session: Option<SessionId>,
    /// Close all of your sessions
    #[arg(long, conflicts_with_all = ["session", "force"])]
    mine: bool,
    /// Close it whoever owns it; needs an operator token when the daemon has tokens
    #[arg(long)]
    force: bool,
    /// What the owner of a force-closed session is told
    #[arg(long, requires = "force", value_name = "TEXT")]
    reason: Option<String>,
}

impl Close {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let Some(id) = self.session else {
            let closed = context.owner()?.close_all().await?;
            let text = format!("closed {}", count(closed.items.len() as u64, "session"));
            return Ok(
                Output::new(json!({"closed": closed.items}), text).unreached(&closed.unreached)
            );
        };
        let (already_closed, recording) = if self.force {
            let reason = self.reason.unwrap_or_default();
            let reply = context.principal()?.force_close(id.as_str(), &reason).await?;
            (reply.already_closed, reply.recording_id)
        } else {
            let reply = context.owner()?.close(id.as_str()).await?;
            (reply.already_closed, reply.recording_id)
        };
        let text =
            if already_closed { format!("{id} had ended already") } else { format!("closed {id}") };
        let text = text + &when(!recording.is_empty(), format!("; its recording is {recording}"));
        let json = json!({"session": id, "already_closed": already_closed, "recording": recording});
        Ok(Output::new(json::where_set(json), text))
    }
}
