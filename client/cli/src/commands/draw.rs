use std::path::PathBuf;

use framestep_client::write_atomically;

use crate::{
    pictures::{can_be_shown, decode, for_terminal},
    prelude::*,
    subject::SubjectArgs,
};

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// Every tile in VRAM
    Tiles,
    /// The background's whole map, with the screen's outline
    Background,
    /// The window's whole map
    Window,
    /// The 40 objects, numbered
    Objects,
}

#[derive(clap::Args)]
pub struct Draw {
    #[command(flatten)]
    subject: SubjectArgs,
    #[arg(ignore_case = true)]
    view: View,
    /// Write the picture here, instead of drawing it on the terminal
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// As things stood at the end of this frame [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// Enlarge the picture of --out
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=4))]
    scale: u32,
}

impl Draw {
    pub async fn run(self, context: &Context) -> Result<Output> {
        match &self.out {
            Some(path) => check_writable(path)?,
            None if can_be_shown() && !context.json() => {}
            None => return Err(Failure::usage("name a file for the picture with --out FILE.png")),
        }
        let view = match self.view {
            View::Tiles => v1::VideoView::Tiles,
            View::Background => v1::VideoView::Background,
            View::Window => v1::VideoView::Window,
            View::Objects => v1::VideoView::Objects,
        };
        let request = v1::DrawVideoRequest {
            view: view.into(),
            frame: self.frame,
            scale: if self.out.is_some() { self.scale } else { 1 },
            ..Default::default()
        };
        let reply = self.subject.open(context).await?.ask(request).await?;
        let Some(path) = &self.out else {
            return Ok(Output::silent().verbatim(for_terminal(&decode(&reply.png)?)));
        };
        write_atomically(path, &reply.png)?;
        Ok(Output::wrote(path, fields!(reply; view: word(view), frame, width, height)))
    }
}
