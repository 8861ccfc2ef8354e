//! A tree of routes as the API's legs, both ways.

use std::collections::HashMap;

use framestep_api::v1;
use framestep_types::Input;

use crate::route::{self, Link, MAX_ROUTE_FRAMES, Route};

pub(crate) const MAX_LEGS: usize = 16_384;
pub(crate) const MAX_LEG_FRAMES: u64 = 4_000_000;
pub(crate) const MAX_LEG_BYTES: usize = 2 << 20;
/// A longer leg is played in pieces, so that no turn is long.
const PIECE_FRAMES: u64 = 2_000;

/// Legs that have been checked, and cut into pieces. The first piece is the start, and is empty.
pub(crate) struct Pieces(pub Vec<Piece>);

#[derive(Default)]
pub(crate) struct Piece {
    pub inputs: Vec<Input>,
    pub next: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LegError {
    #[error("leg {0} of the routes: {1}")]
    Malformed(usize, String),
    #[error("the routes may have {MAX_LEGS} legs and {MAX_LEG_FRAMES} frames at most")]
    TooLarge,
}

impl Pieces {
    /// What lies past the longest route that a search keeps is left out.
    pub fn of(legs: &[v1::Leg]) -> Result<Self, LegError> {
        if legs.len() > MAX_LEGS {
            return Err(LegError::TooLarge);
        }
        let mut pieces = vec![Piece::default()];
        // Each leg's last piece, and the frames from the start to there.
        let mut ends = vec![(0, 0)];
        let mut total = 0;
        for (number, leg) in (1..).zip(legs) {
            let malformed = |cause: String| LegError::Malformed(number, cause);
            let inputs = Input::parse_list(&leg.inputs).map_err(|e| malformed(e.to_string()))?;
            let late =
                || malformed(format!("it goes on from leg {}, which is not before it", leg.after));
            let &(mut last, depth) = ends.get(leg.after as usize).ok_or_else(late)?;
            total += Input::total_frames(&inputs);
            if total > MAX_LEG_FRAMES {
                return Err(LegError::TooLarge);
            }
            let frames = Input::total_frames(&inputs).min(MAX_ROUTE_FRAMES - depth);
            for skip in (0..frames).step_by(PIECE_FRAMES as usize) {
                let inputs = Input::window(&inputs, skip, PIECE_FRAMES.min(frames - skip));
                let index = pieces.len();
                pieces[std::mem::replace(&mut last, index)].next.push(index);
                pieces.push(Piece { inputs, next: Vec::new() });
            }
            ends.push((last, depth + frames));
        }
        Ok(Self(pieces))
    }
}

/// Gathers routes into a tree, for as long as they fit.
#[derive(Default)]
pub(crate) struct Tree<'a> {
    /// Each comes after the one that it goes on from.
    nodes: Vec<Node<'a>>,
    indexes: HashMap<*const Link, usize>,
    routes: usize,
    frames: u64,
    bytes: usize,
}

struct Node<'a> {
    link: &'a Link,
    parent: Option<usize>,
    children: usize,
}

impl<'a> Tree<'a> {
    /// Adds a route unless the tree would then have more than `max_frames`.
    pub fn add(&mut self, route: &'a Route, max_frames: u64) {
        let index_of = |link: &Link| self.indexes.get(&std::ptr::from_ref(link)).copied();
        let links: Vec<_> = route.links().take_while(|link| index_of(link).is_none()).collect();
        let mut parent = route.links().nth(links.len()).and_then(index_of);
        let inputs = || links.iter().flat_map(|link| link.inputs.iter());
        let frames = self.frames + inputs().map(|input| u64::from(input.frames)).sum::<u64>();
        // A route can split one leg, and adds another.
        if links.is_empty()
            || frames > max_frames.min(MAX_LEG_FRAMES)
            || self.routes >= MAX_LEGS / 2
        {
            return;
        }
        let bytes = self.bytes + inputs().map(|input| input.to_string().len() + 1).sum::<usize>();
        if bytes > MAX_LEG_BYTES {
            return;
        }
        (self.frames, self.bytes, self.routes) = (frames, bytes, self.routes + 1);
        for link in links.into_iter().rev() {
            parent.iter().for_each(|&parent| self.nodes[parent].children += 1);
            self.indexes.insert(link, self.nodes.len());
            self.nodes.push(Node { link, parent, children: 0 });
            parent = Some(self.nodes.len() - 1);
        }
    }

    pub fn legs(&self) -> Vec<v1::Leg> {
        let mut legs = Vec::<(usize, Vec<Input>)>::new();
        let mut numbers = Vec::<usize>::new();
        for node in &self.nodes {
            let after = node.parent.map_or(0, |parent| numbers[parent]);
            let number = if node.parent.is_some_and(|parent| self.nodes[parent].children == 1) {
                after
            } else {
                legs.push((after, Vec::new()));
                legs.len()
            };
            for &input in &node.link.inputs {
                Input::push(&mut legs[number - 1].1, input, Input::MAX_FRAMES);
            }
            numbers.push(number);
        }
        let to_wire = |(after, inputs): (usize, Vec<Input>)| v1::Leg {
            after: after as u32,
            inputs: route::text(&inputs),
        };
        legs.into_iter().map(to_wire).collect()
    }
}
