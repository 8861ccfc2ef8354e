//! Changing a session by other means than its buttons.

use std::collections::BTreeMap;

use framestep_client::write_atomically;
use framestep_toolkit::{draft::quoted, watch};

use crate::{arguments::Operand, prelude::*, server::OpenSession};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Poke,
    Reboot,
    Watch,
    Clock,
    Tilt,
    Battery,
}

/// Poke variables with set, as in {"lives":"9"}; reboot; replace the watches, as in ["score","hit=@on_hit,lives"];
/// move the clock on; tilt an MBC7; or write the battery save to a .sav.
///
/// All but the last are recorded. A reboot keeps battery RAM and the clock.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Change {
    action: Action,
    /// poke: variables or addresses, with their values.
    set: Option<BTreeMap<String, Operand>>,
    /// watch: [NAME=]VARIABLE makes an event when it changes, and [NAME=]@SYMBOL each time it runs.
    /// Add ,VARIABLE for each value to capture. The events said and scene_changed stay.
    watches: Option<Vec<String>>,
    /// clock: how far.
    seconds: Option<u64>,
    /// tilt: [x, y] from -2 to 2. [1, 0] is right edge down, [0, 1] bottom edge down.
    tilt: Option<[f64; 2]>,
    /// battery: a .sav file, which emulator_run takes as save.
    output_path: Option<String>,
    /// Default: the newest.
    session: Option<String>,
}

impl Change {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let OpenSession { session, script, .. } = server.usable(self.session.as_deref())?;
        let mut more = Value::Null;
        match self.action {
            Action::Poke => {
                let set = required(self.set.filter(|set| !set.is_empty()), "set", "poke")?;
                // A misspelt name must not leave half of them written.
                session.variables(&Vec::from_iter(set.keys())).await?;
                for (target, value) in set {
                    let value = String::from(value);
                    server.saw(session.poke(&target, &value).await?.moment());
                    script.add(&format!("poke = {{ {} = {} }}", quoted(&target), quoted(&value)));
                }
            }
            Action::Reboot => {
                session.reboot().await?;
                script.add("reboot = true");
            }
            Action::Watch => {
                let texts = required(self.watches, "watches", "watch")?;
                let watches = texts.iter().map(|text| watch::parse(text).map_err(Problem::invalid));
                let watches = watches.collect::<Result<_>>()?;
                let request = v1::SetWatchesRequest { watches, listen: true, ..Default::default() };
                session.change(request).await?;
            }
            Action::Clock => {
                let seconds = required(self.seconds, "seconds", "clock")?;
                session.advance_clock(seconds).await?;
                script.add(&format!("advance_clock = {seconds}"));
            }
            Action::Tilt => {
                let tilt = required(self.tilt, "tilt", "tilt")?;
                session.tilt(tilt).await?;
                script.add(&format!("tilt = {tilt:?}"));
            }
            Action::Battery => {
                let path = required(self.output_path, "outputPath", "battery")?;
                let (path, _) = server.workspace.output(path, &["sav"])?;
                write_atomically(&path, &session.export_save().await?)?;
                more = json!({"outputPath": path.to_string_lossy()});
            }
        }
        let status = session.status().await?;
        server.saw(status.moment());
        let watches = Vec::from_iter(status.watches.iter().map(|watch| &watch.name));
        let watches = json!({"watches": (!watches.is_empty()).then_some(watches)});
        Ok(Output::new(views::moment(status.moment())).with(watches).with(more))
    }
}
