use framestep_toolkit::description;
use framestep_types::SessionId;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Describe {
    session: SessionId,
    /// Give a GB Studio scene's whole map, and not only the part on the screen
    #[arg(long)]
    whole_map: bool,
}

impl Describe {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let describe = Some(v1::DescribeOptions { whole_map: self.whole_map });
        let capture = Some(v1::Capture { describe, ..Default::default() });
        let request = v1::ObserveRequest { session_id: self.session.to_string(), capture };
        let seen = context.owner()?.call(request).await?;
        let (json, text) = described(seen.captured());
        Ok(Output::new(join(json::moment(seen.moment()), json), text))
    }
}

/// Null and empty when none was asked for.
pub fn described(captured: &v1::Captured) -> (serde_json::Value, String) {
    let both = |it| (description::json(it, std::convert::identity), description::text(it));
    captured.description.as_ref().map(both).unwrap_or_default()
}
