//! The one way in which Framestep makes HTML: a template whose name ends in `.html`, so that every
//! value in it is escaped, and which extends `page.html`.

use minijinja::{Environment, Value, escape_formatter};

/// The look that reports share. A page is given it as `style`.
pub const STYLE: &str = include_str!("page.css");

pub fn environment() -> Environment<'static> {
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates
        .add_template("page.html", include_str!("page.html.j2"))
        .expect("the template is valid");
    // A browser would draw a game's control characters as boxes.
    templates.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            let printable = text.replace(|c: char| c.is_control() && c != '\n', " ");
            escape_formatter(out, state, &Value::from(printable))
        }
        _ => escape_formatter(out, state, value),
    });
    templates
}
