//! What a status or a list says of a session, which needs no machine and so wakes none.

use std::time::Duration;

use framestep_monitor::WatchSpec;
use framestep_session::TaskSpec;
use framestep_types::Model;

use super::Committed;
use crate::catalog::Moment;

#[derive(Clone)]
pub(crate) struct Summary {
    pub consoles: Box<[ConsoleSummary]>,
    pub execution: Duration,
    pub busy: bool,
}

#[derive(Clone)]
pub(crate) struct ConsoleSummary {
    pub moment: Moment,
    pub model: Model,
    pub watches: Vec<WatchSpec>,
    pub task: Option<Box<TaskSpec>>,
}

impl Summary {
    pub fn of(committed: &Committed, busy: bool) -> Self {
        let of_console = |&console| {
            let session = committed.session.side(console);
            ConsoleSummary {
                moment: committed.moment(console),
                model: session.machine().model(),
                watches: session.watches().into(),
                task: session.task().map(|(spec, _)| Box::new(spec.clone())),
            }
        };
        let consoles = committed.consoles().iter().map(of_console).collect();
        Self { consoles, execution: committed.execution, busy }
    }
}
