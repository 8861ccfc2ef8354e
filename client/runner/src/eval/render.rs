//! The leaderboard's three files.

use std::{cmp::Ordering, path::Path};

use framestep_client::write_atomically;
use framestep_types::game_seconds;
use minijinja::{Value, context};

use super::{
    Error, Leaderboard, Row, Status, error::Result, figures::Precision, plot::Plot,
    standings::Merit,
};

const TEMPLATES: [(&str, &str); 2] = [
    ("leaderboard.md", include_str!("leaderboard.md.j2")),
    ("leaderboard.html", include_str!("leaderboard.html.j2")),
];
const CURVE_WIDTH: f64 = 200.0;
const CURVE_HEIGHT: f64 = 36.0;

pub fn write(board: &Leaderboard, folder: &Path) -> Result<()> {
    let json = format!("{:#}\n", board.json());
    write_atomically(folder.join("leaderboard.json"), json.as_bytes())?;
    let mut templates = framestep_report::html::environment();
    templates.add_filter("figure", Leaderboard::figure);
    templates.add_filter("interval", |ends: Option<Vec<f64>>| {
        Leaderboard::interval_figure(ends.and_then(|it| it.try_into().ok()))
    });
    templates.add_filter("game_time", game_time);
    templates.add_filter("md", markdown_text);
    let tasks: Vec<_> = (0..board.tasks.len()).map(|index| task_view(board, index)).collect();
    let verified = board.runs.iter().filter(|row| row.verified).count();
    let frames: u64 = board.runs.iter().map(|row| row.frames).sum();
    let seeds = board.protocol.seeds.len();
    let has_claims = board.runs.iter().any(|row| row.claims.is_some());
    let shown = context! { tasks, verified, frames, seeds, has_claims, ..Value::from_serialize(board.json()) };
    for (name, template) in TEMPLATES {
        let text = templates.render_named_str(name, template, &shown);
        let text =
            text.map_err(|error| Error::Invalid(format!("{name} cannot be made: {error}")))?;
        write_atomically(folder.join(name), text.as_bytes())?;
    }
    Ok(())
}

/// A task with its runs by start, best first, and the range that their scores are drawn in.
fn task_view(board: &Leaderboard, index: usize) -> Value {
    let task = &board.tasks[index];
    let mut rows: Vec<_> = board.runs.iter().filter(|row| row.task == task.name).collect();
    let merit = |row: &Row| Merit::of(&[row], task.require_done);
    rows.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).unwrap_or(Ordering::Equal));
    rows.sort_by_key(|row| task.starts.iter().position(|start| *start == row.start));

    let scores = || rows.iter().flat_map(|row| &row.curve).map(|&(_, score)| score);
    let (low, high) = (scores().fold(0.0, f64::min), scores().fold(0.0, f64::max));
    let share = |score: f64| if high > low { (score - low) / (high - low) } else { 0.0 };
    let longest = rows.iter().map(|row| row.frames).max().unwrap_or(0).max(1);
    let point = |&(frames, score): &(u64, f64)| {
        let x = CURVE_WIDTH * frames as f64 / longest as f64;
        let y = CURVE_HEIGHT * (1.0 - share(score));
        format!("{x:.1},{y:.1}")
    };
    let precision = Precision::for_scores(rows.iter().filter_map(|row| row.score));
    let row_view = |row: &&Row| {
        let polyline = row.curve.iter().map(point).collect::<Vec<_>>().join(" ");
        let mut figure = precision.figure(row.score);
        if task.require_done && row.verified && row.status != Status::Done {
            figure += " (not done)";
        }
        context! { polyline, figure, outcome => row.outcome(), ..Value::from_serialize(row) }
    };
    let rules = &board.protocol.tasks[index];
    let linked = rules.partner.is_some();
    let percent = |standing: &super::Standing| {
        let mean = standing.tasks[index].mean_score;
        mean.map_or(0.0, |mean| (100.0 * if linked { mean } else { share(mean) }).round())
    };
    let bars: Vec<_> = board.standings.iter().map(percent).collect();
    let plot = Plot::of(&board.protocol, &task.name, &board.runs);
    let runs_each = rows.len() / board.standings.len();
    context! { linked, bars, plot, runs_each, sees => rules.sees, milestones => rules.milestones, rows => rows.iter().map(row_view).collect::<Vec<_>>(), ..Value::from_serialize(task) }
}

fn game_time(frames: u64) -> String {
    match game_seconds(frames).round() as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7_200 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3_600.0),
    }
}

/// Text that stays text, on one line, in a heading or a table's cell.
fn markdown_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => {
            format!("\\{letter}")
        }
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}
