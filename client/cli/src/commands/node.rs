use framestep_client::Client;
use framestep_types::NodeName;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Node {
    /// In a fleet, the node to ask
    #[arg(long, global = true, value_name = "NAME")]
    node: Option<NodeName>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the nodes of the fleet
    Ls,
    /// Take no new sessions; open ones go on (for an operator)
    Drain {
        /// Take new sessions again
        #[arg(long)]
        undo: bool,
    },
    /// Show what each principal uses (for an operator)
    Usage,
}

impl Node {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let client = context.fresh_owner()?;
        let client = self.node.map_or_else(|| client.clone(), |node| client.on_node(node.as_str()));
        match self.action {
            None => Ok(describe(&client.node().await?)),
            Some(Action::Ls) => {
                let listing = client.nodes().await?;
                let row = |node: &v1::GetNodeResponse| {
                    [
                        node.name.clone(),
                        node.version.clone(),
                        text::span(node.uptime_ms),
                        load(node),
                    ]
                };
                let text =
                    text::table(&["NODE", "VERSION", "UP", "LOAD"], listing.items.iter().map(row));
                Ok(Output::new(json!({"nodes": json::each(&listing.items, json::node)}), text)
                    .unreached(&listing.unreached))
            }
            Some(Action::Drain { undo }) => {
                let reply = client.drain(!undo).await?;
                let state = if reply.draining { "draining" } else { "taking new sessions" };
                let text = format!("{state}; {} open", count(reply.sessions, "session"));
                Ok(Output::new(fields!(reply; draining, sessions), text))
            }
            Some(Action::Usage) => usage(&client).await,
        }
    }
}

fn load(node: &v1::GetNodeResponse) -> String {
    let waiting = when(node.waiting > 0, format!("{} waiting", node.waiting));
    joined([count(node.sessions, "session"), waiting, when(node.draining, "draining")], ", ")
}

fn describe(node: &v1::GetNodeResponse) -> Output {
    let json = json::node(node);
    let facts = text::facts([
        ("node", node.name.clone()),
        (
            "version",
            format!(
                "{} (emulation revision {}, analysis version {})",
                node.version, node.emulation_revision, node.analysis_version
            ),
        ),
        ("up", text::span(node.uptime_ms)),
        (
            "load",
            format!("{}; {}", load(node), count(node.compute_threads.into(), "compute thread")),
        ),
        ("asleep", count(node.sleeping_sessions, "session")),
        ("tokens", if node.auth_required { "required" } else { "off" }.into()),
        ("fleet", node.fleet.join(", ")),
    ]);
    let limits = json["limits"].as_object().into_iter().flatten();
    let limits: Vec<_> = limits.map(|(name, value)| [name.clone(), value.to_string()]).collect();
    let (left, right) = limits.split_at(limits.len().div_ceil(2));
    let rows = left
        .iter()
        .enumerate()
        .map(|(index, limit)| limit.iter().chain(right.get(index).into_iter().flatten()).cloned());
    let text = format!("{facts}\n\n{}", text::table(&["LIMIT", "VALUE", "LIMIT", "VALUE"], rows));
    Output::new(json, text)
}

async fn usage(client: &Client) -> Result<Output> {
    let listing = client.usage().await?;
    let rows = listing.items.iter().flat_map(|(node, usage)| {
        usage.principals.iter().map(move |used| {
            let counts = [used.sessions, used.recordings, used.checkpoints, used.files]
                .map(|number| number.to_string());
            let names = [node.clone(), used.principal.clone()];
            names.into_iter().chain(counts).chain([text::bytes(used.stored_bytes)])
        })
    });
    let header = ["NODE", "PRINCIPAL", "SESSIONS", "RECORDINGS", "CHECKPOINTS", "FILES", "STORED"];
    let table = text::table(&header, rows);
    let disks = listing.items.iter().map(|(node, usage)| {
        let used = text::bytes(usage.disk_bytes);
        format!("{node} uses {used} of disk, and has {} free", text::bytes(usage.free_disk_bytes))
    });
    let nodes = json::each(&listing.items, |(node, usage)| {
        let principals = json::each(
            &usage.principals,
            |used| fields!(used; principal, sessions, recordings, checkpoints, files, stored_bytes),
        );
        fields!(usage; name: node, principals: principals, disk_bytes, free_disk_bytes)
    });
    Ok(Output::new(json!({"nodes": nodes}), lines([table].into_iter().chain(disks)))
        .unreached(&listing.unreached))
}
