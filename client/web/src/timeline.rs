//! Every frame that the play page can go to: the history that it opened with, then the route.

use framestep_types::Input;

use crate::{History, route::Route};

pub(crate) struct Timeline {
    history: History,
    first_frame: u64,
    /// Where the history ends and the route begins.
    route_frame: u64,
    pub route: Route,
}

impl Timeline {
    pub fn new(history: History, opened_at: u64) -> Self {
        let first_frame = opened_at.saturating_sub(Input::total_frames(&history.inputs));
        Self { history, first_frame, route_frame: opened_at, route: Route::default() }
    }

    pub fn first_frame(&self) -> u64 {
        self.first_frame
    }

    pub fn route_frame(&self) -> u64 {
        self.route_frame
    }

    pub fn last_frame(&self) -> u64 {
        self.route_frame + Input::total_frames(&self.route.inputs())
    }

    /// What leads from one frame to a later one.
    pub fn inputs(&self, from: u64, to: u64) -> Vec<Input> {
        let part = |inputs: &[Input], first: u64| {
            let (skip, end) = (from.saturating_sub(first), to.saturating_sub(first));
            Input::window(inputs, skip, end - skip)
        };
        let mut inputs = Vec::new();
        if from < self.route_frame {
            inputs = part(&self.history.inputs, self.first_frame);
        }
        inputs.extend(part(&self.route.inputs(), self.route_frame));
        inputs
    }

    /// The earliest frame from which the inputs alone lead to `frame`.
    pub fn playable_from(&self, frame: u64) -> u64 {
        let last_change = self.history.changes.iter().rfind(|&&change| change <= frame);
        last_change.copied().unwrap_or(self.first_frame)
    }

    pub fn discard_after(&mut self, frame: u64) {
        if frame >= self.route_frame {
            self.route = self.route.rewound(self.last_frame() - frame);
            return;
        }
        self.history.inputs = self.inputs(self.first_frame, frame);
        self.history.changes.retain(|&change| change <= frame);
        self.route_frame = frame;
        self.route = Route::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_history_and_the_route_read_as_one_and_either_can_be_cut() {
        let list = |text| Input::parse_list(text).unwrap();
        let history = History { inputs: list("a:10 b:10"), changes: vec![105, 115] };
        let mut timeline = Timeline::new(history, 120);
        timeline.route.play(list("up:10")[0]);

        assert_eq!(timeline.inputs(108, 123), list("a:2 b:10 up:3"));
        assert_eq!([104, 105, 130].map(|frame| timeline.playable_from(frame)), [100, 105, 115]);
        timeline.discard_after(125);
        assert_eq!(timeline.inputs(119, 130), list("b:1 up:5"));
        timeline.discard_after(112);
        assert_eq!(timeline.inputs(100, 130), list("a:10 b:2"));
        assert_eq!((timeline.last_frame(), timeline.playable_from(130)), (112, 105));
    }
}
