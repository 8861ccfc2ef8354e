//! Puts a page's markup, style and script into one document.

use minijinja::context;
use serde::Serialize;

pub struct Document {
    markup: &'static str,
    style: &'static str,
    script: &'static str,
}

macro_rules! document {
    ($name:literal) => {
        Document {
            markup: include_str!(concat!("../pages/", $name, ".html")),
            style: concat!(
                include_str!("../pages/common.css"),
                include_str!(concat!("../pages/", $name, ".css"))
            ),
            script: concat!(
                include_str!("../pages/common.js"),
                include_str!(concat!("../pages/", $name, ".js"))
            ),
        }
    };
}

pub const PLAY: Document = document!("play");
pub const WATCH: Document = document!("watch");
const TRACE: Document = document!("trace");

impl Document {
    /// `data` is the script's `DATA`. It is the only way in for users' text, which the scripts
    /// place as text nodes.
    pub fn with(&self, data: &impl Serialize) -> String {
        let Self { markup, style, script } = self;
        let data = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
        let page = context! { markup, style, script, data };
        let template = include_str!("../pages/app.html.j2");
        let html =
            framestep_report::html::environment().render_named_str("app.html", template, page);
        html.expect("the template takes any text")
    }
}

/// The viewer of one scenario's run. `pages/trace.js` says what it reads from `trace`.
pub fn trace_viewer(trace: &impl Serialize) -> String {
    TRACE.with(trace)
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_in_the_data_cannot_end_its_script() {
        let page = super::trace_viewer(&"</script><!--<script>");
        assert_eq!(page.matches("</script>").count(), 2);
        assert!(!page.contains("<!--"));
    }
}
