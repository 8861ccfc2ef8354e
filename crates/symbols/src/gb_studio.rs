//! What is known of the GB Studio engine's memory, versions 3.0 to 4.2.

use std::{collections::BTreeMap, sync::Arc};

use framestep_types::Location;

use crate::{
    Memory, NameError, Variable,
    formats::{Contents, MAKEBIN_NAME_BYTES, constant, labels_named},
    layout::{Encoding, Layout, Scalar},
    memory::{list, offset, peek_word},
    scenes::Scenes,
    scripts::Scripts,
    studio::{ActorTable, Overlay, Stage},
};

/// Script memory holds `VM_HEAP_SIZE` variables, this many unless a project raises it.
const USUAL_SLOTS: u16 = 768;
/// The scripts' stacks follow the variables: 16 of 64 words.
const STACK_SLOTS: u16 = 16 * 64;
/// Where a script's context has its `next` and its stack's `base_addr`.
const NEXT_SCRIPT: u16 = 3;
const STACK_BASE: usize = 10;
const ACTOR_SLOTS: u16 = 21;

#[derive(Debug, Clone)]
struct Actors {
    first: Location,
    active_head: Location,
    bytes_each: u16,
    fraction_bits: u8,
    /// Analysis version 1 knew 4.2 only by a routine that its first beta lacks.
    fraction_bits_in_analysis_1: u8,
}

#[derive(Debug, Clone)]
pub(crate) struct GbStudio {
    pub scenes: Arc<Scenes>,
    pub scripts: Arc<Scripts>,
    /// These two are absent if the symbols lack something that they read.
    pub overlay: Option<Arc<Overlay>>,
    pub stage: Option<Arc<Stage>>,
    script_memory: Location,
    /// How many variables may be named.
    slots: u16,
    first_script: Option<Location>,
    first_free_script: Option<Location>,
    actors: Option<Actors>,
    /// `MAX_GLOBAL_VARS` of the globals file.
    global_count: Option<u16>,
}

impl GbStudio {
    pub const NAMES: [&str; 4] = ["scene", "player.x", "player.y", "player.direction"];

    /// `all` must be sorted.
    pub fn recognise(all: &Contents) -> Option<Self> {
        let find = |name: &str| all.place(name);
        find("_game_time")?;
        let (script_memory, pointer) = (find("_script_memory")?, find("_current_scene")?);
        let actors =
            find("_actors").zip(find("_actors_active_head")).and_then(|(first, active_head)| {
                let bytes_each = active_head.address.checked_sub(first.address)? / ACTOR_SLOTS;
                // 4.2.0-beta1 gave positions a fifth bit of fraction, and an actor 56 bytes. An older
                // engine whose actor was widened by a plugin still has its old collision routine.
                let is_past_beta_1 = find("_vm_actor_move_to_init").is_some();
                let is_4_2 = is_past_beta_1
                    || bytes_each >= 56 && find("_check_collision_in_direction").is_none();
                (bytes_each >= 10).then_some(Actors {
                    first,
                    active_head,
                    bytes_each,
                    fraction_bits: if is_4_2 { 5 } else { 4 },
                    fraction_bits_in_analysis_1: if is_past_beta_1 { 5 } else { 4 },
                })
            });
        let titles = all.scene_titles.clone();
        let scenes = Arc::new(Scenes { pointer, names: scene_names(all), titles });
        let scripts = Arc::new(Scripts::recognise(all));
        let stage =
            actors.as_ref().and_then(|&Actors { first, bytes_each, fraction_bits, .. }| {
                let table = ActorTable { first, bytes_each, fraction_bits };
                Stage::recognise(all, &scenes, &scripts, table)
            });
        Some(Self {
            overlay: Overlay::recognise(all, &scenes).map(Arc::new),
            stage: stage.map(Arc::new),
            scenes,
            scripts,
            script_memory,
            slots: variable_slots(all, script_memory),
            first_script: find("_first_ctx"),
            first_free_script: find("_free_ctxs"),
            actors,
            global_count: all.global_count,
        })
    }

    pub fn variable(
        &self,
        name: &str,
        globals: &[(String, u16)],
        follows_analysis_1: bool,
    ) -> Result<Option<Variable>, NameError> {
        if name == "scene" {
            let mut scene = Variable::new(name, self.scenes.pointer, Some(Layout::Text(3)));
            scene.scenes = Some(self.scenes.clone());
            return Ok(Some(scene));
        }
        if let (Some(member), Some(actors)) = (name.strip_prefix("player."), &self.actors) {
            let fraction_bits = match follows_analysis_1 {
                true => actors.fraction_bits_in_analysis_1,
                false => actors.fraction_bits,
            };
            let pixels = Scalar::new(2, Encoding::Fixed { fraction_bits });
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
            (Some(index), _) if index >= self.slots => Err(NameError::new(format!(
                "{name} has index {index}, and this build has {} variables",
                self.slots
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
            let slots = (0..self.slots).take(count);
            slots.map(|index| self.global(&format!("VAR_{index}"), index)).collect()
        }
    }

    pub fn running_scripts(&self, memory: &dyn Memory) -> Option<u32> {
        Some(list(memory, self.first_script?, NEXT_SCRIPT).count() as u32)
    }

    pub fn active_actors(&self, memory: &dyn Memory) -> Option<u32> {
        // An actor ends with its `next` and `prev` pointers.
        let actors = self.actors.as_ref()?;
        Some(list(memory, actors.active_head, actors.bytes_each - 4).count() as u32)
    }

    /// The running game's `VM_HEAP_SIZE`: its variables end where the lowest stack begins.
    fn heap_size(&self, memory: &dyn Memory) -> Option<u16> {
        let heads = [self.first_script?, self.first_free_script?];
        let scripts = heads.into_iter().flat_map(|head| list(memory, head, NEXT_SCRIPT));
        let base = |address| peek_word(memory, offset(Location { bank: 0, address }, STACK_BASE));
        Some(scripts.map(base).min()?.checked_sub(self.script_memory.address)? / 2)
    }

    pub fn stale_globals_warning(&self, memory: &dyn Memory) -> Option<String> {
        let count = self.global_count?;
        // Until the first scene the engine may not have cleared its memory.
        self.scenes.current(memory)?;
        let end = self.heap_size(memory).unwrap_or(USUAL_SLOTS).min(self.slots);
        let used = (count..end).find(|&index| peek_word(memory, self.slot(index)) != 0)?;
        Some(format!(
            "the globals file lists {count} variables but the game has written to index {used}: \
             the file may be of another build, and its names wrong"
        ))
    }
}

/// No symbol gives `VM_HEAP_SIZE`, but script memory runs to the next label. A project may also have
/// made room by shrinking the stacks, so the usual count and its globals file's are always allowed.
fn variable_slots(all: &Contents, script_memory: Location) -> u16 {
    // The linker's own names, such as `__RAMBANK`, may lie in the middle of it.
    let is_variable = |name: &str| name.starts_with('_') && !name.starts_with("__");
    let addresses = all
        .labels
        .iter()
        .filter(|label| is_variable(&label.name))
        .map(|label| label.location.address);
    let next =
        addresses.filter(|&address| address > script_memory.address && address < 0xE000).min();
    let words = next.map_or(0, |next| (next - script_memory.address) / 2);
    let listed = all.global_count.unwrap_or(0).min(words);
    // Up to three words of statics, which have no label, come before the next one.
    let heap = words.saturating_sub(STACK_SLOTS) / 4 * 4;
    heap.max(listed).max(USUAL_SLOTS)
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
