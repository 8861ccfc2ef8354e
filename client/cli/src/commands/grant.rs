use framestep_types::SessionId;

use crate::prelude::*;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a token for FRAMESTEP_GRANT, which is all that its holder needs. With --console it is for that one only
    Create {
        session: SessionId,
        #[arg(ignore_case = true)]
        right: Right,
    },
    /// End a grant; `framestep status` lists their ids
    Revoke { session: SessionId, id: String },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Right {
    /// Status and pictures
    Watch,
    /// Also step and cancel, with no view of memory
    Play,
    /// Also memory and variables
    Inspect,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        match self {
            Self::Create { session, right } => {
                let right = match right {
                    Right::Watch => v1::Right::Watch,
                    Right::Play => v1::Right::Play,
                    Right::Inspect => v1::Right::Inspect,
                };
                let made = context.session(&session).await?.grant(right).await?;
                let v1::Grant { grant_id: id, console, .. } = made.grant.unwrap_or_default();
                if !context.json() {
                    note(&format!("to end it: framestep grant revoke {session} {id}"));
                }
                let json = json!({"session": session, "grant": made.token, "id": id, "right": word(right), "console": json::console(console)});
                Ok(Output::new(json::where_set(json), made.token))
            }
            Self::Revoke { session, id } => {
                // A mistyped id must not look like access withdrawn.
                if !context.session(&session).await?.revoke(&id).await? {
                    let message = format!(
                        "{session} has no grant with that id; `framestep status {session}` lists its grants"
                    );
                    return Err(Failure::new(Exit::REFUSED, "invalid_grant", message));
                }
                let json = json!({"session": session, "id": id, "revoked": true});
                Ok(Output::new(json, format!("revoked {id}")))
            }
        }
    }
}
