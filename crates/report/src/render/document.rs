//! One layout, written as Markdown or as HTML. Every string in it is plain text, escaped on the way out.

use minijinja::{Value, context};
use serde::Serialize;

use super::{html, plot::Plot};

/// Longer tables are cut; the JSON has everything.
const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 160;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
}

#[derive(Serialize)]
pub(super) enum Cell {
    Text(String),
    Number(String),
    Badge(Tone, &'static str),
    /// With a bar in HTML.
    Percent(f64),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        let text = text.to_string();
        let end = text.char_indices().nth(MAX_CELL_CHARS);
        Self::Text(end.map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end])))
    }

    pub fn number(number: impl ToString) -> Self {
        Self::Number(number.to_string())
    }

    pub fn tenths(number: f64) -> Self {
        Self::Number(format!("{:.1}", if number.abs() < 0.05 { 0.0 } else { number }))
    }

    fn is_numeric(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Percent(_))
    }
}

/// Each cell with the name of its column.
pub(super) type Row = Vec<(&'static str, Cell)>;

#[derive(Serialize)]
pub(super) struct Callout {
    pub tone: Tone,
    pub tag: &'static str,
    pub title: String,
    pub detail: String,
}

#[derive(Serialize)]
pub(super) struct Tile {
    pub tone: Tone,
    pub value: String,
    pub label: &'static str,
}

#[derive(Serialize)]
pub(super) enum Block<'a> {
    Heading(&'static str),
    Paragraph(String),
    Callouts(Vec<Callout>),
    Table(Vec<Row>),
    // The rest are for HTML only, and show nothing that a table does not.
    Tiles(Vec<Tile>),
    Plots(Vec<(String, Plot<'a>)>),
    /// PNGs in base 64, each with lines of caption.
    Gallery(Vec<(String, Vec<String>)>),
}

#[derive(Serialize)]
pub(crate) struct Document<'a> {
    pub(super) kind: &'static str,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) blocks: Vec<Block<'a>>,
}

impl Document<'_> {
    /// A heading, a line of explanation and a table; nothing if there are no rows.
    pub(super) fn table(&mut self, heading: &'static str, about: &str, mut rows: Vec<Row>) {
        if rows.is_empty() {
            return;
        }
        let cut = rows.len().saturating_sub(MAX_ROWS);
        rows.truncate(MAX_ROWS);
        self.blocks.push(Block::Heading(heading));
        self.blocks.extend((!about.is_empty()).then(|| Block::Paragraph(about.into())));
        self.blocks.push(Block::Table(rows));
        self.blocks
            .extend((cut > 0).then(|| Block::Paragraph(format!("The JSON has {cut} more."))));
    }

    pub fn markdown(&self) -> String {
        let head =
            format!("# {}: {}\n\n{}\n", self.kind, markdown(&self.title), markdown(&self.subtitle));
        let blocks = self.blocks.iter().filter_map(Block::markdown);
        blocks.fold(head, |text, block| text + "\n" + &block)
    }

    pub fn html(&self) -> String {
        let mut templates = html::environment();
        templates
            .add_filter("fixed", |number: f64, decimals: usize| format!("{number:.decimals$}"));
        templates
            .add_template("plot.html", include_str!("plot.html.j2"))
            .expect("the template is valid");
        let page = context! { style => html::STYLE, ..Value::from_serialize(self) };
        let html =
            templates.render_named_str("document.html", include_str!("document.html.j2"), page);
        html.expect("the template takes any document")
    }
}

fn join<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> String) -> String {
    items.into_iter().map(each).collect()
}

impl Block<'_> {
    fn markdown(&self) -> Option<String> {
        let cell = |cell: &Cell| match cell {
            Cell::Text(text) | Cell::Number(text) => markdown(text),
            Cell::Badge(Tone::Bad, text) => format!("**{text}**"),
            Cell::Badge(_, text) => (*text).into(),
            Cell::Percent(percent) => format!("{percent:.0}%"),
        };
        Some(match self {
            Self::Heading(text) => format!("## {text}\n"),
            Self::Paragraph(text) => markdown(text) + "\n",
            Self::Callouts(callouts) => join(callouts, |Callout { tag, title, detail, .. }| {
                format!("- **{tag}**: {}", markdown(&format!("{title}. {detail}")))
                    .trim_end()
                    .to_owned()
                    + "\n"
            }),
            Self::Table(rows) => {
                let line = |row: &Row, text: &dyn Fn(&str, &Cell) -> String| {
                    format!("|{}\n", join(row, |(name, it)| format!(" {} |", text(name, it))))
                };
                let head = line(&rows[0], &|name, _| name.into());
                let rule =
                    line(&rows[0], &|_, it| if it.is_numeric() { "---:" } else { "---" }.into());
                head + &rule + &join(rows, |row| line(row, &|_, it| cell(it)))
            }
            Self::Tiles(_) | Self::Plots(_) | Self::Gallery(_) => return None,
        })
    }
}

/// An underscore inside a word is no emphasis, and is left so that symbols can be searched for.
fn markdown(text: &str) -> String {
    join(text.char_indices(), |(at, c)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let in_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            '<' => "&lt;".into(),
            '>' => "&gt;".into(),
            '&' => "&amp;".into(),
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' => format!("\\{c}"),
            '_' if !in_word => "\\_".into(),
            ':' if after.starts_with("//") => "\\:".into(),
            '.' if before.ends_with("www") => "\\.".into(),
            _ if c.is_control() => " ".into(),
            _ => c.into(),
        }
    })
}
