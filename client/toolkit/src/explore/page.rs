//! An exploration's page: its findings, its progress over time, and a map of its scenes.

use std::path::PathBuf;

use base64::{Engine, engine::general_purpose::STANDARD};
use framestep_client::v1;
use serde_json::{Value, json};

use super::{
    map::{CARD, Map, exits},
    text::{discovery_in_full, length, missed_goals, title},
};
use crate::{
    draft::with_slashes,
    sources::Sources,
    text::{place, source_line, word},
};

/// The size of a chart's plot, which `page.html.j2` draws around.
const CHART_WIDTH: f64 = 450.0;
const CHART_HEIGHT: f64 = 140.0;
const LABEL_CHARS: usize = 19;
const FRAMES_PER_HOUR: f64 = 215_019.0;

pub struct Finding<'a> {
    pub noun: &'static str,
    pub found: &'a v1::Discovery,
    /// By key, from the page's folder on.
    pub files: &'a [(&'static str, PathBuf)],
}

pub struct Page<'a> {
    pub name: &'a str,
    pub status: &'a v1::Exploration,
    pub found: &'a v1::Discoveries,
    pub findings: Vec<Finding<'a>>,
    /// A report's summary.
    pub coverage: &'a Value,
    pub goals: &'a [String],
    pub sources: &'a Sources,
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1_000), number % 1_000),
    }
}

impl Page<'_> {
    pub fn html(&self) -> String {
        let progress = self.found.progress.unwrap_or_default();
        let has_names = self.found.scenes.iter().any(|scene| scene.tiles.is_empty());
        let places = if has_names { "scenes" } else { "screens" };
        let findings: Value = self.findings.iter().map(|finding| self.finding(finding)).collect();
        let page = json!({
            "name": self.name,
            "model": word(self.status.model()).to_uppercase(),
            "message": self.status.message,
            "frames": progress.frames,
            "hours": format!("{:.1}", progress.frames as f64 / FRAMES_PER_HOUR),
            "seconds": self.status.elapsed_ms.div_ceil(1_000),
            "instructions": progress.instructions,
            "faults": self.found.faults.len(),
            "suspicions": self.found.suspicions.len(),
            "places": places,
            "coverage": self.coverage,
            "findings": findings,
            "missed_goals": missed_goals(self.found, self.goals).collect::<Vec<_>>(),
            "charts": [
                self.chart("instructions", |point| point.instructions),
                self.chart(places, |point| point.scenes.into()),
            ],
            "map": self.map(),
            "style": framestep_report::html::STYLE,
        });
        let mut templates = framestep_report::html::environment();
        templates.add_filter("grouped", grouped);
        let html =
            templates.render_named_str("exploration.html", include_str!("page.html.j2"), page);
        html.expect("the template takes any discoveries")
    }

    fn finding(&self, Finding { noun, found, files }: &Finding) -> Value {
        let files = files.iter().map(|(key, path)| (key.to_string(), json!(with_slashes(path))));
        let cause = found.cause.as_ref();
        json!({
            "noun": noun,
            "title": title(found),
            "sentence": found.sentence,
            "cause": cause.map(place),
            "line": cause.and_then(|cause| source_line(cause, self.sources)),
            "length": length(found),
            "scene": found.scene,
            "found_after": found.found_after_frames,
            "in_full": discovery_in_full(found, self.sources),
            "png": STANDARD.encode(&found.picture),
            "files": Value::Object(files.collect()),
        })
    }

    fn chart(&self, name: &str, count: fn(&v1::ExplorationProgress) -> u64) -> Value {
        let last = self.found.progress.unwrap_or_default();
        let points: Vec<_> = self.found.timeline.iter().chain([&last]).collect();
        let top = points.iter().map(|point| count(point)).max().unwrap_or(0).max(1);
        let x = |frames: u64| (CHART_WIDTH * frames as f64 / last.frames.max(1) as f64).round();
        let y = |count: u64| (CHART_HEIGHT * (1.0 - count as f64 / top as f64)).round();
        let mut line = format!("M0 {CHART_HEIGHT}");
        for point in points {
            line += &format!("L{} {}", x(point.frames), y(count(point)));
        }
        let mark = |fault: &v1::Discovery| json!({"x": x(fault.found_after_frames.min(last.frames)), "title": title(fault)});
        let marks: Value = self.found.faults.iter().map(mark).collect();
        json!({"name": name, "top": top, "line": line, "marks": marks})
    }

    fn map(&self) -> Value {
        let scenes = &self.found.scenes;
        let map = Map::of(scenes);
        let card = |(index, scene): (usize, &v1::Scene)| {
            let name = if scene.title.is_empty() { &scene.name } else { &scene.title };
            let mut label = name.strip_prefix("scene_").unwrap_or(name).to_string();
            if label.chars().count() > LABEL_CHARS {
                label = label.chars().take(LABEL_CHARS - 1).chain(['…']).collect();
            }
            let way = |to| json!({"path": map.way(index, to), "is_first": map.parents[to] == Some(index)});
            json!({
                "x": map.corners[index].x,
                "y": map.corners[index].y,
                "name": scene.name,
                "label": label,
                "frames": scene.frames,
                "png": STANDARD.encode(&scene.picture),
                "has_fault": self.found.faults.iter().any(|fault| fault.scene == scene.name),
                "ways": exits(scenes, index).map(way).collect::<Value>(),
            })
        };
        let cards: Value = scenes.iter().enumerate().map(card).collect();
        json!({"width": map.size.x, "height": map.size.y, "card": [CARD.x, CARD.y], "cards": cards})
    }
}
