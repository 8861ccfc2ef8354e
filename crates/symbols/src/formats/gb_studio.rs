//! GB Studio's `globals.i`, which names variables, and its `.gbsres` files, which name scenes.

use super::{Contents, cut_short, uncommented};
use crate::numbers::integer;

/// `VAR_HP = 12`
pub(super) fn assignment(line: &str) -> Option<(&str, i64)> {
    let (name, value) = line.split_once('=')?;
    let name = name.trim();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    Some((name, integer(value.trim()).filter(|_| is_name)?))
}

pub(super) fn read_globals(text: &str, all: &mut Contents) -> Result<(), String> {
    let mut count = None;
    all.each_line(text, |all, line| {
        let line = uncommented(line);
        if !line.is_empty() {
            match assignment(line)? {
                ("MAX_GLOBAL_VARS", value) => count = Some(value.try_into().ok()?),
                (name, value) if count.is_some() => all.constants.push((name.into(), value)),
                (name, index) => all.globals.push((name.into(), index.try_into().ok()?)),
            }
        }
        Some(())
    })?;
    count.ok_or_else(|| {
        let cut = cut_short("it has no MAX_GLOBAL_VARS line");
        format!("it is not GB Studio's globals file, or {cut}")
    })?;
    all.global_count = all.global_count.max(count);
    Ok(())
}

pub(super) fn read_resource(text: &str, all: &mut Contents) -> Result<(), String> {
    #[derive(serde::Deserialize)]
    #[serde(tag = "_resourceType", rename_all = "camelCase")]
    enum Resource {
        Scene {
            symbol: String,
            name: String,
        },
        #[serde(other)]
        Other,
    }
    match serde_json::from_str(text)
        .map_err(|error| format!("it is not a GB Studio .gbsres file: {error}"))?
    {
        Resource::Scene { symbol, name } => all.scene_titles.push((symbol, name)),
        Resource::Other => {
            all.warnings.push("only a scene's .gbsres file holds a name that is used".into())
        }
    }
    Ok(())
}
