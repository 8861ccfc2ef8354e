//! The scenes or screens that have been reached, and the ways between them.

use std::{collections::BTreeSet, sync::Arc};

use framestep_api::v1;
use framestep_symbols::Symbols;

use crate::{
    look::Sketch,
    route::{self, Route},
};

pub(crate) const MAX_SCENES: usize = 512;
/// A scene fades in, so the last full one of its first few pictures is kept.
const SITTINGS: u32 = 8;

#[derive(Clone)]
pub(crate) enum Identity {
    Named(Arc<str>),
    Screen(Arc<Sketch>),
}

impl Identity {
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(one), Self::Named(other)) => one == other,
            (Self::Screen(one), Self::Screen(other)) => one.resembles(other),
            _ => false,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Portrait {
    pub route: Route,
    pub png: Vec<u8>,
}

#[derive(Clone)]
struct Scene {
    identity: Identity,
    portrait: Arc<Portrait>,
    sittings: u32,
    found_after_frames: u64,
    leads_to: BTreeSet<u32>,
}

#[derive(Clone, Default)]
pub(crate) struct Scenes(Vec<Scene>);

impl Scenes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A screen may resemble several, and then stays the one that it was.
    pub fn find(&self, identity: &Identity, was: Option<usize>) -> Option<usize> {
        was.into_iter().chain(0..self.len()).find(|&at| self.0[at].identity.matches(identity))
    }

    pub fn wants_portrait(&self, index: Option<usize>) -> bool {
        index.map_or(self.len() < MAX_SCENES, |index| self.0[index].sittings < SITTINGS)
    }

    /// Gives the scene's index. Without one, the portrait is of a new scene.
    pub fn add_portrait(
        &mut self,
        index: Option<usize>,
        identity: Identity,
        portrait: Portrait,
        found_after_frames: u64,
    ) -> usize {
        let portrait = Arc::new(portrait);
        let Some(index) = index else {
            let leads_to = BTreeSet::new();
            self.0.push(Scene { identity, portrait, sittings: 1, found_after_frames, leads_to });
            return self.len() - 1;
        };
        let scene = &mut self.0[index];
        scene.sittings += 1;
        // A fade changes only the colours, and so hardly the size.
        if 100 * portrait.png.len() >= 97 * scene.portrait.png.len() {
            scene.portrait = portrait;
        }
        index
    }

    pub fn leads(&self, from: usize, to: usize) -> bool {
        from == to || self.0[from].leads_to.contains(&(to as u32))
    }

    pub fn join(&mut self, from: usize, to: usize) {
        self.0[from].leads_to.insert(to as u32);
    }

    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.0.iter().map(|scene| &scene.portrait.route)
    }

    pub fn to_wire(&self, symbols: &Symbols) -> Vec<v1::Scene> {
        let to_wire = |(index, scene): (usize, &Scene)| {
            let (name, tiles) = match &scene.identity {
                Identity::Named(name) => (name.to_string(), Vec::new()),
                Identity::Screen(sketch) => (screen_name(index), sketch.0.into()),
            };
            v1::Scene {
                title: symbols.scene_title(&name).unwrap_or_default().into(),
                name,
                tiles: tiles.into(),
                route: route::text(&scene.portrait.route.inputs()),
                frames: scene.portrait.route.frames(),
                found_after_frames: scene.found_after_frames,
                picture: scene.portrait.png.clone().into(),
                leads_to: scene.leads_to.iter().copied().collect(),
            }
        };
        self.0.iter().enumerate().map(to_wire).collect()
    }
}

pub(crate) fn screen_name(index: usize) -> String {
    format!("screen_{}", index + 1)
}
