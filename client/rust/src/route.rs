use std::collections::BTreeMap;

use framestep_types::{Digest, Input, Tilt};

/// A way through a game, for [`Session::play`](crate::Session::play).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Route {
    /// The frame at which it first began, where that is known.
    pub start_frame: Option<u64>,
    pub items: Vec<RouteItem>,
    /// Each is made before the item with that index.
    pub tilts: BTreeMap<usize, Tilt>,
    /// What its file holds that is not played, for people.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteItem {
    /// Inputs of any length, and the picture on which they first ended, where that is known.
    Step {
        inputs: Vec<Input>,
        screen_digest: Option<Digest>,
    },
    Mark(String),
    Reboot,
    AdvanceClock {
        seconds: u64,
    },
}

impl From<Vec<RouteItem>> for Route {
    fn from(items: Vec<RouteItem>) -> Self {
        Self { items, ..Self::default() }
    }
}

impl RouteItem {
    pub fn inputs(&self) -> &[Input] {
        if let Self::Step { inputs, .. } = self { inputs } else { &[] }
    }
}

impl Route {
    pub fn frames(&self) -> u64 {
        self.items.iter().map(|item| Input::total_frames(item.inputs())).sum()
    }

    /// The route's frames up to `frame`, if it only waits through them; otherwise 0.
    pub(crate) fn idle_before(&self, frame: u64) -> u64 {
        let ahead = self.start_frame.map_or(0, |start| frame.saturating_sub(start));
        let opening = self
            .items
            .iter()
            .take(self.tilts.keys().next().map_or(usize::MAX, |&first| first))
            .take_while(|item| matches!(item, RouteItem::Step { .. } | RouteItem::Mark(_)));
        let waits =
            opening.flat_map(RouteItem::inputs).take_while(|input| input.buttons.is_empty());
        if waits.map(|input| u64::from(input.frames)).sum::<u64>() >= ahead { ahead } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_frames_that_the_route_waits_through_are_skipped() {
        let step = |text| RouteItem::Step {
            inputs: Input::parse_list(text).unwrap(),
            screen_digest: None,
        };
        let items =
            vec![step("none:120"), RouteItem::Mark("title".into()), step("none:30 a:2 none:500")];
        let recorded = Route { start_frame: Some(10), ..items.clone().into() };
        assert_eq!(
            [0, 10, 130, 160, 161].map(|frame| recorded.idle_before(frame)),
            [0, 0, 120, 150, 0]
        );
        assert_eq!(Route::from(items).idle_before(120), 0);
    }
}
