//! One layout, written as Markdown or as HTML. Every string in it is plain text, escaped here.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::plot::Plot;

/// Longer tables are cut; the JSON has everything.
const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        ["plain", "good", "warn", "bad"][self as usize]
    }
}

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

pub(super) struct Callout {
    pub tone: Tone,
    pub tag: &'static str,
    pub title: String,
    pub detail: String,
}

pub(super) struct Tile {
    pub tone: Tone,
    pub value: String,
    pub label: &'static str,
}

pub(super) enum Block<'a> {
    Heading(&'static str),
    Paragraph(String),
    Callouts(Vec<Callout>),
    Table(&'static [&'static str], Vec<Vec<Cell>>),
    // The rest are for HTML only, and show nothing that a table does not.
    Tiles(Vec<Tile>),
    Plots(Vec<(String, Plot<'a>)>),
    /// PNGs, each with lines of caption.
    Gallery(Vec<(&'a [u8], Vec<String>)>),
}

pub(crate) struct Document<'a> {
    pub(super) kind: &'static str,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) blocks: Vec<Block<'a>>,
}

impl<'a> Document<'a> {
    /// A heading, a line of explanation and a table; nothing if there are no rows.
    pub(super) fn table(
        &mut self,
        heading: &'static str,
        about: String,
        columns: &'static [&'static str],
        mut rows: Vec<Vec<Cell>>,
    ) {
        let cut = rows.len().saturating_sub(MAX_ROWS);
        rows.truncate(MAX_ROWS);
        if !rows.is_empty() {
            self.blocks.push(Block::Heading(heading));
            self.blocks.extend((!about.is_empty()).then_some(Block::Paragraph(about)));
            self.blocks.push(Block::Table(columns, rows));
            self.blocks
                .extend((cut > 0).then(|| Block::Paragraph(format!("The JSON has {cut} more."))));
        }
    }

    pub fn markdown(&self) -> String {
        let head =
            format!("# {}: {}\n\n{}\n", self.kind, markdown(&self.title), markdown(&self.subtitle));
        self.blocks
            .iter()
            .filter_map(Block::markdown)
            .fold(head, |text, block| text + "\n" + &block)
    }

    pub fn html(&self) -> String {
        let (kind, title, subtitle) = (self.kind, html(&self.title), html(&self.subtitle));
        let (style, body) =
            (include_str!("page.css"), join(&self.blocks, |block| block.html() + "\n"));
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
             <title>{kind}: {title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n\
             <header><p class=\"kind\">Framestep · {kind}</p><h1>{title}</h1><p>{subtitle}</p></header>\n\
             <main>\n{body}</main>\n</body>\n</html>\n"
        )
    }
}

pub(super) fn join<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> String) -> String {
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
            Self::Table(columns, rows) => {
                let rule = join(&rows[0], |cell| {
                    if cell.is_numeric() { " ---: |" } else { " --- |" }.into()
                });
                let body =
                    join(rows, |row| format!("|{}\n", join(row, |it| format!(" {} |", cell(it)))));
                format!("| {} |\n|{rule}\n{body}", columns.join(" | "))
            }
            Self::Tiles(_) | Self::Plots(_) | Self::Gallery(_) => return None,
        })
    }

    fn html(&self) -> String {
        let within = |class: &str, inner: String| format!("<div class=\"{class}\">{inner}</div>");
        let cell = |cell: &Cell| match cell {
            Cell::Text(text) => format!("<td>{}</td>", html(text)),
            Cell::Number(text) => format!("<td class=\"n\">{}</td>", html(text)),
            Cell::Badge(tone, text) => {
                format!("<td><span class=\"badge {}\">{text}</span></td>", tone.class())
            }
            Cell::Percent(it) => format!(
                "<td class=\"n\">{it:.0}%<span class=\"bar\"><i style=\"width:{it:.0}%\"></i></span></td>"
            ),
        };
        match self {
            Self::Heading(text) => format!("<h2>{text}</h2>"),
            Self::Paragraph(text) => format!("<p>{}</p>", html(text)),
            Self::Callouts(callouts) => within(
                "callouts",
                join(callouts, |Callout { tone, tag, title, detail }| {
                    within(
                        tone.class(),
                        format!(
                            "<span class=\"badge\">{tag}</span><b>{}</b><p>{}</p>",
                            html(title),
                            html(detail)
                        ),
                    )
                }),
            ),
            Self::Table(columns, rows) => {
                let head = join(columns.iter().zip(&rows[0]), |(name, cell)| {
                    format!(
                        "<th{}>{name}</th>",
                        if cell.is_numeric() { " class=\"n\"" } else { "" }
                    )
                });
                let body = join(rows, |row| format!("<tr>{}</tr>\n", join(row, cell)));
                within(
                    "table",
                    format!("<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"),
                )
            }
            Self::Tiles(tiles) => within(
                "tiles",
                join(tiles, |Tile { tone, value, label }| {
                    within(tone.class(), format!("<b>{}</b><span>{label}</span>", html(value)))
                }),
            ),
            Self::Plots(plots) => within(
                "plots",
                join(plots, |(caption, plot)| {
                    let class = if matches!(plot, Plot::Counter(..)) { "small" } else { "wide" };
                    format!(
                        "<figure class=\"{class}\"><figcaption>{}</figcaption>{}</figure>",
                        html(caption),
                        plot.svg()
                    )
                }),
            ),
            Self::Gallery(pictures) => within(
                "gallery",
                join(pictures, |(png, lines)| {
                    format!(
                        "<figure><img width=\"160\" height=\"144\" alt=\"The screen\" src=\"data:image/png;base64,{}\"><figcaption>{}</figcaption></figure>\n",
                        BASE64_STANDARD.encode(png),
                        join(lines, |line| format!("<span>{}</span>", html(line)))
                    )
                }),
            ),
        }
    }
}

pub(super) fn html(text: &str) -> String {
    join(text.chars(), |c| match c {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(c)),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    })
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
