//! What is known of the GB Studio engine's memory, versions 3.0 to 4.2.

use std::{collections::BTreeMap, sync::Arc};

use framestep_types::Location;

use crate::{
    Memory, NameError, Variable, canonical,
    formats::{Contents, MAKEBIN_NAME_BYTES, constant, labels_named},
    layout::{Encoding, Layout, Scalar},
    memory::{offset, peek_word},
    scenes::Scenes,
};

/// Script memory holds this many variables, and the scripts' stacks after them.
const VARIABLE_SLOTS: u16 = 768;
const ACTOR_SLOTS: u16 = 21;
/// More than the engine has, so that a list which loops still ends.
const MAX_LIST_LENGTH: usize = 64;

#[derive(Debug)]
struct Actors {
    first: Location,
    active_head: Location,
    bytes_each: u16,
    fraction_bits: u8,
}

#[derive(Debug)]
pub(crate) struct GbStudio {
    pub scenes: Arc<Scenes>,
    script_memory: Location,
    first_script: Option<Location>,
    actors: Option<Actors>,
    /// `MAX_GLOBAL_VARS` of the globals file.
    global_count: Option<u16>,
}

impl GbStudio {
    pub const NAMES: [&str; 4] = ["scene", "player.x", "player.y", "player.direction"];

    /// `all` must be sorted.
    pub fn recognise(all: &Contents) -> Option<Self> {
        let find = |name: &str| match labels_named(&all.labels, name) {
            [label] => Some(label.location),
            _ => None,
        };
        find("_game_time")?;
        let (script_memory, pointer) = (find("_script_memory")?, find("_current_scene")?);
        let actors =
            find("_actors").zip(find("_actors_active_head")).and_then(|(first, active_head)| {
                let bytes_each = active_head.address.checked_sub(first.address)? / ACTOR_SLOTS;
                let fraction_bits = if find("_vm_actor_move_to_init").is_some() { 5 } else { 4 };
                (bytes_each >= 10).then_some(Actors {
                    first,
                    active_head,
                    bytes_each,
                    fraction_bits,
                })
            });
        let titles = all.scene_titles.clone();
        let scenes = Arc::new(Scenes { pointer, names: scene_names(all), titles });
        let first_script = find("_first_ctx");
        Some(Self { scenes, script_memory, first_script, actors, global_count: all.global_count })
    }

    pub fn variable(
        &self,
        name: &str,
        globals: &[(String, u16)],
    ) -> Result<Option<Variable>, NameError> {
        if name == "scene" {
            let mut scene = Variable::new(name, self.scenes.pointer, Some(Layout::Text(3)));
            scene.scenes = Some(self.scenes.clone());
            return Ok(Some(scene));
        }
        if let (Some(member), Some(actors)) = (name.strip_prefix("player."), &self.actors) {
            let pixels = Scalar::new(2, Encoding::Fixed { fraction_bits: actors.fraction_bits });
            let (skip, scalar) = match member {
                "x" => (1, pixels),
                "y" => (3, pixels),
                "direction" => (5, Scalar::BYTE),
                _ => return Ok(None),
            };
            return Ok(Some(Variable::scalar(name, offset(actors.first, skip), scalar)));
        }
        // The editor spells these names in lower case and the build in upper case.
        let mut named = globals.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
        let numbered = || name.to_ascii_uppercase().strip_prefix("VAR_")?.parse().ok();
        match (named.next().map(|&(_, index)| index).or_else(numbered), named.next()) {
            (Some(index), Some((_, other))) => Err(NameError::new(format!(
                "{name} is ambiguous: the globals files give it index {index} and {other}; give only this build's"
            ))),
            (Some(index @ VARIABLE_SLOTS..), _) => Err(NameError::new(format!(
                "{name} has index {index}, and GB Studio has {VARIABLE_SLOTS} variables"
            ))),
            (index, _) => Ok(index.map(|index| self.global(name, index))),
        }
    }

    fn slot(&self, index: u16) -> Location {
        offset(self.script_memory, 2 * usize::from(index))
    }

    fn global(&self, name: &str, index: u16) -> Variable {
        Variable::scalar(name, self.slot(index), Scalar::new(2, Encoding::Signed))
    }

    pub fn first_variables(&self, globals: &[(String, u16)], count: usize) -> Vec<Variable> {
        if self.global_count.is_some() {
            globals.iter().take(count).map(|(name, index)| self.global(name, *index)).collect()
        } else {
            let slots = (0..VARIABLE_SLOTS).take(count);
            slots.map(|index| self.global(&format!("VAR_{index}"), index)).collect()
        }
    }

    pub fn running_scripts(&self, memory: &dyn Memory) -> Option<u32> {
        Some(list_length(memory, self.first_script?, 3))
    }

    pub fn active_actors(&self, memory: &dyn Memory) -> Option<u32> {
        // An actor ends with its `next` and `prev` pointers.
        self.actors
            .as_ref()
            .map(|actors| list_length(memory, actors.active_head, actors.bytes_each - 4))
    }

    pub fn stale_globals_warning(&self, memory: &dyn Memory) -> Option<String> {
        let count = self.global_count?;
        // Until the first scene the engine may not have cleared its memory.
        self.scenes.current(memory)?;
        let used =
            (count..VARIABLE_SLOTS).find(|&index| peek_word(memory, self.slot(index)) != 0)?;
        Some(format!(
            "the globals file lists {count} variables but the game has written to index {used}: \
             the file may be of another build, and its names wrong"
        ))
    }
}

/// A scene is a banked `X` beside which there is an `X_collisions`.
fn scene_names(all: &Contents) -> BTreeMap<Location, Arc<str>> {
    let cut = |name: &str| name.chars().take(MAKEBIN_NAME_BYTES).collect::<String>();
    let exists = |name: &str| {
        !labels_named(&all.labels, name).is_empty()
            || labels_named(&all.labels, &cut(name)).iter().any(|label| label.maybe_cut)
    };
    let scenes = all.labels.iter().filter_map(|label| {
        let name = label.name.strip_prefix('_').filter(|_| !label.maybe_cut)?;
        exists(&format!("_{name}_collisions")).then_some(())?;
        let bank = constant(&all.constants, &format!("___bank_{name}"))
            .map_or(label.location.bank, |bank| bank as u16);
        Some((Location { bank, address: label.location.address }, name.into()))
    });
    scenes.collect()
}

fn list_length(memory: &dyn Memory, head: Location, next_offset: u16) -> u32 {
    let follow =
        |at| Some(peek_word(memory, at)).filter(|address| (0xC000..0xE000).contains(address));
    let next = |node: &u16| follow(canonical(Location { bank: 0, address: node + next_offset }));
    std::iter::successors(follow(head), next).take(MAX_LIST_LENGTH).count() as u32
}
