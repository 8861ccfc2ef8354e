//! A plan once it has been checked.

use std::{ops::Range, sync::Arc};

use framestep_api::{buttons_from_wire, v1};
use framestep_session::{Game, Scout, Session};
use framestep_symbols::{Expression, Variable};
use framestep_types::Buttons;

use crate::legs::{LegError, Pieces};

const MAX_CONDITIONS: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Expression(String),
    #[error("{0}")]
    TooLarge(String),
}

impl From<LegError> for PlanError {
    fn from(error: LegError) -> Self {
        match error {
            LegError::Malformed(..) => Self::Invalid(error.to_string()),
            LegError::TooLarge => Self::TooLarge(error.to_string()),
        }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Plan(pub(crate) Arc<Brief>);

pub(crate) struct Brief {
    pub game: Game,
    pub start: Scout,
    pub frames: u64,
    pub seed: u64,
    pub is_guided: bool,
    pub buttons: Buttons,
    /// The goals, the invariants and what to maximize, as a scout has them.
    pub conditions: Vec<Expression>,
    pub goals: Range<usize>,
    pub invariants: Range<usize>,
    pub maximize: Option<usize>,
    /// The numbers that the conditions read.
    pub wanted: Vec<Variable>,
    pub routes: Arc<Pieces>,
}

impl Plan {
    /// Reads all of `plan` but its ROM, start and symbols, from which `game` and `start` were made.
    pub fn new(game: Game, start: Session, plan: &v1::ExplorationPlan) -> Result<Self, PlanError> {
        let invalid = |cause: &str| PlanError::Invalid(cause.into());
        if plan.frames.is_none() && plan.time_ms.is_none() {
            return Err(invalid("an exploration needs a budget: frames, a time, or both"));
        }
        if plan.goals.len().max(plan.invariants.len()) > MAX_CONDITIONS {
            let cause =
                format!("there may be {MAX_CONDITIONS} goals and as many invariants at most");
            return Err(PlanError::TooLarge(cause));
        }
        let strategy = v1::Strategy::try_from(plan.strategy)
            .map_err(|_| invalid("the strategy must be guided or random"))?;
        let buttons = buttons_from_wire(&plan.buttons).map_err(|e| invalid(&e.to_string()))?;

        let maximize = Some(&plan.maximize).filter(|text| !text.is_empty());
        let texts = (plan.goals.iter().map(|text| ("the goal", text)))
            .chain(plan.invariants.iter().map(|text| ("the invariant", text)))
            .chain(maximize.map(|text| ("what to maximize", text)));
        let conditions: Vec<_> =
            texts.map(|(role, text)| parse(role, text, &game)).collect::<Result<_, _>>()?;
        let names = conditions.iter().flat_map(Expression::variables);
        let wanted = names.filter_map(|name| game.symbols.variable(name).ok());
        let judged = plan.goals.len() + plan.invariants.len();
        Ok(Self(Arc::new(Brief {
            start: start.scout(&conditions),
            frames: plan.frames.unwrap_or(u64::MAX),
            seed: plan.seed,
            is_guided: strategy != v1::Strategy::Random,
            buttons: if buttons.is_empty() { Buttons::ALL } else { buttons },
            goals: 0..plan.goals.len(),
            invariants: plan.goals.len()..judged,
            maximize: maximize.map(|_| judged),
            wanted: wanted.filter(Variable::is_number).collect(),
            routes: Arc::new(Pieces::of(&plan.routes)?),
            conditions,
            game,
        })))
    }
}

fn parse(role: &str, text: &str, game: &Game) -> Result<Expression, PlanError> {
    let refuse = |cause: String| PlanError::Expression(format!("{role}: {cause}"));
    let parsed = Expression::parse(text, &game.symbols).map_err(|e| refuse(e.to_string()))?;
    if parsed.is_text() || parsed.quoted_condition().is_some() {
        return Err(refuse(format!("{parsed} has text where a number or a condition belongs")));
    }
    Ok(parsed)
}
