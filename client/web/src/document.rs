//! Puts a page's markup, style and script into one document.

use serde::Serialize;

const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
    img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'";

pub struct Document {
    body: &'static str,
    style: &'static str,
    script: &'static str,
}

macro_rules! document {
    ($name:literal) => {
        Document {
            body: include_str!(concat!("../pages/", $name, ".html")),
            style: include_str!(concat!("../pages/", $name, ".css")),
            script: include_str!(concat!("../pages/", $name, ".js")),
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
        let Self { body, style, script } = self;
        let (common_style, common_script) =
            (include_str!("../pages/common.css"), include_str!("../pages/common.js"));
        let data = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>Framestep</title>
<style>{common_style}{style}</style>
{body}<script type="application/json" id="data">{data}</script>
<script type="module">{common_script}{script}</script>
</html>
"#
        )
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
