//! A description of the game, as JSON and as text. Both leave out what says nothing.

use framestep_client::v1;
use serde_json::{Value, json};

use crate::{
    fields,
    json::{buttons, each, join},
    text::{self, indent, joined, lines, list, section, when, word},
};

/// It always has `scene`, `text`, `menu`, `actors` and `map`. `spell` respells the keys of each object.
pub fn json(it: &v1::Description, spell: fn(Value) -> Value) -> Value {
    let terse = |object: Value| spell(terse(object));
    let actor = |actor: &v1::Actor| {
        let facing = (actor.facing != 0).then(|| word(actor.facing()));
        let sprite = actor.sprite.map(|sprite| fields!(sprite; x, y, width, height, tile));
        terse(fields!(
            actor; id, name, x, y, facing: facing, mark, solid, hidden, pinned, has_script, leads_to,
            sprite: sprite,
        ))
    };
    let trigger = |trigger: &v1::SceneTrigger| {
        terse(fields!(trigger; id, name, x, y, width, height, mark, leads_to))
    };
    let map = |map: &v1::Grid| {
        let size = (map.scene_width > 0).then_some([map.scene_width, map.scene_height]);
        terse(fields!(map; x, y, scene_size: size, legend, rows))
    };
    let player = |player: &v1::Actor| {
        actor(&v1::Actor { solid: false, mark: String::new(), ..player.clone() })
    };
    let always = json!({
        "scene": Some(&it.scene).filter(|scene| !scene.is_empty()),
        "text": Some(&it.text).filter(|text| !text.is_empty()),
        "menu": it.menu.as_ref().map(|menu| fields!(menu; choices, cursor)),
        "actors": each(&it.actors, actor),
        "map": it.map.as_ref().map(map),
    });
    let more = terse(fields!(
        it; scene_name, scene_type, typing, waits_for: buttons(&it.waits_for),
        scripted_buttons: buttons(&it.scripted_buttons), player: it.player.as_ref().map(player),
        triggers: each(&it.triggers, trigger), unknown,
    ));
    let control = it.has_control.map(|has_control| spell(json!({"has_control": has_control})));
    join(join(always, control), more)
}

/// Without the keys that are null, false or empty.
fn terse(mut object: Value) -> Value {
    if let Some(object) = object.as_object_mut() {
        let says_nothing = [Value::Null, json!(false), json!(""), json!([])];
        object.retain(|_, value| !says_nothing.contains(value));
    }
    object
}

pub fn text(it: &v1::Description) -> String {
    let names = |numbers: &[i32]| text::buttons(numbers).names().join(", ");
    let scene = [it.scene.clone(), when(!it.scene_name.is_empty(), format!("({})", it.scene_name))];
    let control = match it.has_control {
        Some(true) => "the player has control",
        Some(false) => "a script holds the controls",
        None => "",
    };
    let state = [
        joined(scene, " "),
        it.scene_type.clone(),
        control.into(),
        when(!it.waits_for.is_empty(), format!("waits for {}", names(&it.waits_for))),
        when(
            !it.scripted_buttons.is_empty(),
            format!("scripts on {}", names(&it.scripted_buttons)),
        ),
    ];
    let choices = it.menu.iter().flat_map(|menu| {
        let mark = |index| if index == menu.cursor { '>' } else { ' ' };
        (0..).zip(&menu.choices).map(move |(index, choice)| format!("{} {choice}", mark(index)))
    });
    let map = it.map.as_ref().map(|map| {
        let (width, height) = (map.scene_width, map.scene_height);
        let place = when(width > 0, format!("from {},{} of {width}x{height}", map.x, map.y));
        let heading = joined([place, map.legend.clone()], "; ");
        format!("map: {heading}\n{}", indent(&map.rows.join("\n")))
    });
    lines([
        joined(state, "; "),
        section(if it.typing { "text, still being typed" } else { "text" }, &it.text),
        section("menu", &lines(choices)),
        section("actors", &lines(it.player.iter().chain(&it.actors).map(actor_line))),
        section("triggers", &lines(it.triggers.iter().map(trigger_line))),
        map.unwrap_or_default(),
        section("not known", &it.unknown.join("\n")),
    ])
}

fn actor_line(actor: &v1::Actor) -> String {
    let v1::Actor { id, name, x, y, mark, .. } = actor;
    let title = match actor.sprite {
        Some(v1::Sprite { x, y, width, height, tile }) => {
            format!("sprite {id}: {width}x{height} pixels from {x},{y}, tile {tile:02X},")
        }
        None if *id == 0 => format!("{mark} player"),
        None => joined([format!("{mark:1} actor {id}"), name.clone()], " "),
    };
    let facts = [
        format!("{title} at {x},{y}"),
        when(actor.facing != 0, format!("facing {}", word(actor.facing()))),
        when(actor.pinned, "pinned"),
        when(actor.hidden, "hidden"),
        when(actor.has_script, "has a script"),
        leads_to(&actor.leads_to),
    ];
    joined(facts, ", ")
}

fn trigger_line(trigger: &v1::SceneTrigger) -> String {
    let v1::SceneTrigger { id, name, x, y, width, height, mark, .. } = trigger;
    let title = joined([format!("{mark} trigger {id}"), name.clone()], " ");
    joined([format!("{title} at {x},{y}, {width}x{height}"), leads_to(&trigger.leads_to)], ", ")
}

fn leads_to(scenes: &[String]) -> String {
    when(!scenes.is_empty(), format!("leads to {}", list(scenes)))
}

/// The sentence of an act's plan, and what it says.
pub fn act(plan: &v1::PlanActResponse) -> Value {
    fields!(plan; stop: word(plan.stop()), sentence, said)
}
