//! Pictures of video memory.

use crate::{prelude::*, subject::question};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Tiles,
    Background,
    Window,
    Objects,
}

question! {
    /// Draw video memory, for graphics that look wrong.
    ///
    /// The picture is labelled, and has every tile, the whole background or window map with the
    /// screen's outline, or the 40 sprites (objects).
    pub struct Draw {
        view: View,
        /// As things stood at its end. Default: the last.
        frame: Option<u64>,
        /// Default 2.
        scale: Option<Within<1, 4>>,
    }
}

impl Draw {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let view = match self.view {
            View::Tiles => v1::VideoView::Tiles,
            View::Background => v1::VideoView::Background,
            View::Window => v1::VideoView::Window,
            View::Objects => v1::VideoView::Objects,
        };
        let request = v1::DrawVideoRequest {
            view: view.into(),
            frame: self.frame,
            scale: or(self.scale, 0),
            ..Default::default()
        };
        let investigation = self.subject().open(call.server).await?;
        let reply = call.unless_cancelled(investigation.ask(request)).await?;
        Ok(Output::new(fields!(reply; frame, width, height)).images([reply.png]))
    }
}
