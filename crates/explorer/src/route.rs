//! Inputs from the start. Routes share the stretches that they have in common.

use std::sync::Arc;

use framestep_types::Input;

/// An hour of play.
pub(crate) const MAX_ROUTE_FRAMES: u64 = 216_000;

#[derive(Clone, Default)]
pub(crate) struct Route(Option<Arc<Link>>);

pub(crate) struct Link {
    before: Route,
    pub inputs: Box<[Input]>,
    frames: u64,
}

impl Route {
    pub fn then(&self, inputs: &[Input]) -> Self {
        let frames = self.frames() + Input::total_frames(inputs);
        match inputs {
            [] => self.clone(),
            _ => Self(Some(Arc::new(Link { before: self.clone(), inputs: inputs.into(), frames }))),
        }
    }

    pub fn frames(&self) -> u64 {
        self.0.as_ref().map_or(0, |link| link.frames)
    }

    /// From the last to the first.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.before.0.as_deref())
    }

    pub fn inputs(&self) -> Vec<Input> {
        self.inputs_after(&Self::default())
    }

    /// `earlier` is a route that this one goes on from.
    pub fn inputs_after(&self, earlier: &Self) -> Vec<Input> {
        let links: Vec<_> =
            self.links().take_while(|link| link.frames > earlier.frames()).collect();
        joined(links.into_iter().rev().flat_map(|link| link.inputs.iter().copied()))
    }
}

impl Drop for Link {
    /// Recursion along a long route would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.before.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.before.0.take();
        }
    }
}

/// The same buttons on each frame, in as few inputs as a step takes.
pub(crate) fn joined(inputs: impl IntoIterator<Item = Input>) -> Vec<Input> {
    let mut all = Vec::new();
    inputs.into_iter().for_each(|input| Input::push(&mut all, input, Input::MAX_FRAMES));
    all
}

pub(crate) fn text(inputs: &[Input]) -> String {
    inputs.iter().map(Input::to_string).collect::<Vec<_>>().join(" ")
}
