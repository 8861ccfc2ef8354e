//! The views of the hardware that `Inspect` gives.

use framestep_api::v1::{self, inspect_request, inspect_response};
use framestep_debugger::registers_to_wire;
use framestep_session::Session;

use crate::{
    Refusal, Result,
    service::{from_wire, to_wire},
};

pub(super) fn view(
    session: &Session,
    asked: Option<inspect_request::View>,
) -> Result<inspect_response::View> {
    use inspect_request::View as Asked;
    use inspect_response::View as Seen;
    let Some(asked) = asked else {
        return Err(Refusal::invalid(
            "name a view: objects, registers, tile_map, palettes or memory",
        ));
    };
    Ok(match asked {
        Asked::Memory(range) => {
            Seen::Memory(from_wire::memory_range(&range)?.read(session.machine())?.into())
        }
        Asked::Registers(_) => Seen::Registers(registers(session)),
        Asked::Objects(asked) => Seen::Objects(objects(session, asked)?),
        Asked::TileMap(_) => Seen::TileMap(tile_map(session)),
        Asked::Palettes(_) => Seen::Palettes(palettes(session)),
    })
}

fn tile_map(session: &Session) -> v1::TileMap {
    let rows = framestep_monitor::tile_map(session.machine()).tiles;
    v1::TileMap {
        columns: rows.first().map_or(0, Vec::len) as u32,
        rows: rows.len() as u32,
        tiles: rows.iter().flatten().map(|&tile| tile.into()).collect(),
    }
}

fn palettes(session: &Session) -> v1::Palettes {
    let colour =
        |hex: &String| u32::from_str_radix(hex.trim_start_matches('#'), 16).unwrap_or_default();
    let palette =
        |colours: &[String; 4]| v1::Palette { colours: colours.iter().map(colour).collect() };
    let palettes = framestep_monitor::palettes(session.machine());
    v1::Palettes {
        background: palettes.background.iter().map(palette).collect(),
        objects: palettes.objects.iter().map(palette).collect(),
    }
}

fn registers(session: &Session) -> v1::Registers {
    let machine = session.machine();
    let view = machine.view();
    v1::Registers {
        halted: machine.halted(),
        location: to_wire::code_location(session.symbols(), machine.rom(), view.location()),
        ..registers_to_wire(&view)
    }
}

fn objects(session: &Session, asked: inspect_request::Objects) -> Result<v1::ObjectTable> {
    let limit = from_wire::count("limit", asked.limit, 40, 40)?;
    let table = framestep_monitor::objects(session.machine());
    let listed = table.objects.iter().filter(|object| object.visible || !asked.visible_only);
    let objects = listed.take(limit as usize).map(|object| v1::Object {
        index: object.index.into(),
        x: object.x.into(),
        y: object.y.into(),
        tile: object.tile.into(),
        attributes: object.attributes.into(),
        width: object.width.into(),
        height: object.height.into(),
        visible: object.visible,
    });
    let scanlines = &table.scanlines;
    Ok(v1::ObjectTable {
        objects: objects.collect(),
        peak_per_line: scanlines.peak_objects.into(),
        lines_over_limit: scanlines.lines_over_limit.iter().map(|&line| line.into()).collect(),
    })
}
