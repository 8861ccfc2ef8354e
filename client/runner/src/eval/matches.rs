//! What only a linked task has: its second console's rules, who won a match, and ratings.

use std::{cmp::Ordering, time::Duration};

use framestep_session::{Silence, TaskProgress, TaskSpec};
use framestep_statistics::{Game, Rating, ratings};

use super::{
    Row, file,
    protocol::{Protocol, Rules},
};

/// Adds to `rules` what the file says of a link.
pub fn read(task: &file::Task, top: &file::File, rules: &mut Rules) -> Result<(), &'static str> {
    if !task.link {
        let has_inputs = rules.starts.iter().any(|start| !start.partner_inputs.is_empty());
        if has_inputs || task.silence.is_some() || task.forfeit.is_some() || task.partner.is_some()
        {
            return Err("silence, forfeit, partner and partner_inputs need link = true");
        }
        return Ok(());
    }
    if task.require_done.is_some() || task.range.is_some() {
        return Err("a match is won by the higher score; leave out require_done and range");
    }
    if top.agents.iter().any(|agent| matches!(agent.baseline, Some(file::Baseline::Explorer))) {
        return Err(
            "the explorer baseline rehearses on one console, so it cannot play a linked task",
        );
    }
    let usual = Silence::default();
    let limit = task.silence.map_or(Duration::from_millis(usual.limit_ms), |time| time.0);
    let limit_ms = limit.as_millis().try_into().unwrap_or(u64::MAX);
    if limit_ms == 0 {
        return Err("silence must be a millisecond or longer");
    }
    let silence = Silence { limit_ms, forfeits: task.forfeit.unwrap_or(usual.forfeits) };
    rules.task.silence = Some(silence).filter(|&silence| silence != usual);
    let (own, same) = (&rules.task, file::Partner::default());
    let its = task.partner.as_ref().unwrap_or(&same);
    let either = |its: &Option<String>, own: &Option<String>| {
        its.clone().filter(|text| !text.trim().is_empty()).or(own.clone())
    };
    let instructions =
        its.instructions.as_ref().map(|text| text.replace("\r\n", "\n").trim().into());
    rules.partner = Some(TaskSpec {
        instructions: instructions.unwrap_or_else(|| own.instructions.clone()),
        score: either(&its.score, &own.score),
        reward: either(&its.reward, &own.reward),
        done: either(&its.done, &own.done),
        ..own.clone()
    });
    Ok(())
}

/// A forfeit loses whatever the scores.
pub fn points(own: &TaskProgress, rival: &TaskProgress) -> f64 {
    match (!own.forfeited, own.score).partial_cmp(&(!rival.forfeited, rival.score)) {
        Some(Ordering::Greater) => 1.0,
        Some(Ordering::Less) => 0.0,
        _ => 0.5,
    }
}

/// In the order of the agents. `None` unless every one of `rows` is a verified match.
pub fn rate(protocol: &Protocol, rows: &[Vec<&Row>]) -> Option<Vec<Rating>> {
    let mut by_seed = vec![Vec::new(); protocol.seeds.len().max(1)];
    for (player, rows) in rows.iter().enumerate() {
        for row in rows {
            let rival =
                protocol.agents.iter().position(|name| Some(name) == row.opponent.as_ref())?;
            let game = Game { players: [player, rival], points: row.points? };
            // Each match has a row for either side.
            by_seed[protocol.index_of(row.seed)].extend((player < rival).then_some(game));
        }
    }
    Some(ratings(rows.len(), &by_seed))
}
