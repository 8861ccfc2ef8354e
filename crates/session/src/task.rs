//! Tasks: a budget, allowed buttons, and a score that follows from the game alone.

use std::sync::Arc;

use framestep_gameboy::Machine;
use framestep_monitor::Evaluator;
use framestep_symbols::{Expression, Symbols};
use framestep_types::{Buttons, Input};
use serde::{Deserialize, Serialize};

use crate::CommandError;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskSpec {
    pub name: String,
    pub instructions: String,
    pub allowed: Buttons,
    pub frame_budget: Option<u64>,
    pub score: Option<String>,
    /// Absent: the change in score.
    pub reward: Option<String>,
    pub done: Option<String>,
    /// A grant that sees no memory may have the screen described.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_describe: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub silence: Option<Silence>,
}

/// How long a linked console's player may keep the other waiting. The daemon keeps that time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Silence {
    pub limit_ms: u64,
    /// Otherwise the player is taken to hold nothing.
    pub forfeits: bool,
}

impl Default for Silence {
    fn default() -> Self {
        Self { limit_ms: 30_000, forfeits: false }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskProgress {
    pub score: f64,
    pub total_reward: f64,
    pub done: bool,
    pub frames_used: u64,
    /// It is done because this console's player stayed silent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forfeited: bool,
}

/// A task under way. Its evaluators are the session's first, in the order score, reward, done.
#[derive(Clone)]
pub(crate) struct Task {
    pub spec: Arc<TaskSpec>,
    expressions: Arc<[Expression]>,
    pub progress: TaskProgress,
}

/// JSON has no NaN or infinity, and a leaderboard has no use for them.
fn finite(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number.clamp(f64::MIN, f64::MAX) }
}

impl Task {
    pub fn parse(spec: TaskSpec, symbols: &Symbols) -> Result<Self, CommandError> {
        let roles = [("score", &spec.score), ("reward", &spec.reward), ("done", &spec.done)];
        let mut expressions = Vec::new();
        for (role, text) in roles {
            let Some(text) = text else { continue };
            let refuse = |cause| CommandError::Expression(format!("the task's {role}: {cause}"));
            let parsed = Expression::parse(text, symbols).map_err(|e| refuse(e.to_string()))?;
            if parsed.is_text() {
                return Err(refuse(format!("{parsed} is text; compare it with something")));
            }
            expressions.push(parsed);
        }
        let progress = TaskProgress::default();
        Ok(Self { spec: Arc::new(spec), expressions: expressions.into(), progress })
    }

    pub fn evaluators(&self) -> usize {
        self.expressions.len()
    }

    /// Starts over on `machine`, and returns the evaluators to run with it.
    pub fn begin(&mut self, machine: &Machine) -> Vec<Evaluator> {
        let begin = |expression: &Expression| Evaluator::begin(expression.clone(), machine);
        let evaluators: Vec<_> = self.expressions.iter().map(begin).collect();
        let score =
            self.spec.score.as_ref().map_or(0.0, |_| finite(evaluators[0].value().as_f64()));
        self.progress = TaskProgress { score, ..TaskProgress::default() };
        evaluators
    }

    /// Takes in one frame and returns its reward.
    pub fn after_frame(&mut self, evaluators: &[Evaluator]) -> f64 {
        let mut evaluators = evaluators.iter();
        let mut next = |text: &Option<String>| text.as_ref().and_then(|_| evaluators.next());
        let number = |evaluator: &Evaluator| finite(evaluator.value().as_f64());
        let score = next(&self.spec.score).map_or(0.0, number);
        let reward = next(&self.spec.reward).map_or(finite(score - self.progress.score), number);
        self.progress = TaskProgress {
            score,
            total_reward: finite(self.progress.total_reward + reward),
            done: self.progress.done || next(&self.spec.done).is_some_and(Evaluator::holds),
            frames_used: self.progress.frames_used.saturating_add(1),
            ..self.progress
        };
        reward
    }

    pub fn budget_is_spent(&self) -> bool {
        self.spec.frame_budget.is_some_and(|budget| self.progress.frames_used >= budget)
    }

    pub fn allows(&self, inputs: &[Input]) -> Result<(), CommandError> {
        if self.progress.done {
            return Err(CommandError::TaskDone);
        }
        if self.budget_is_spent() {
            return Err(CommandError::BudgetSpent(self.progress.frames_used));
        }
        let allowed = self.spec.allowed;
        let forbidden =
            inputs.iter().map(|input| input.buttons.without(allowed)).find(|held| !held.is_empty());
        forbidden.map_or(Ok(()), |held| Err(CommandError::ButtonNotAllowed { held, allowed }))
    }
}
