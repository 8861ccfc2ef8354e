//! Reads of a session's committed state.

use std::sync::Arc;

use framestep_api::v1::{self, inspect_request, inspect_response};
use framestep_monitor::MachineMemory;
use framestep_session::{Sample, Session};
use framestep_types::{Location, Registers};
use futures::future::join_all;

use crate::{
    auth::Caller,
    capture::{Capture, ImageSpec, Images},
    refusal::{Refusal, Result},
    service::{Api, from_wire, to_wire},
    sessions::{Access, Handle, Need, Right, View},
};

const DEFAULT_VARIABLES: usize = 32;

impl Api {
    pub(super) async fn look(
        &self,
        caller: &Caller,
        id: &str,
        right: Right,
    ) -> Result<(Access, View)> {
        let access = self.0.access(caller, id, Need::Grant(right))?;
        let view = access.handle.look(&self.0).await?;
        Ok((access, view))
    }

    /// As their owner sees them. One that ends meanwhile is left out.
    pub(in crate::service) async fn statuses(&self, handles: Vec<Arc<Handle>>) -> Vec<v1::Session> {
        let status = async |handle: Arc<Handle>| {
            let view = handle.look(&self.0).await.ok()?;
            Some(handle.as_owner().session(&self.0, &view))
        };
        join_all(handles.into_iter().map(status)).await.into_iter().flatten().collect()
    }

    pub(super) fn capture(&self, access: &Access, capture: v1::Capture) -> Result<Capture> {
        if !access.sees_memory() && capture.variables.len() + capture.memory.len() > 0 {
            return Err(Refusal::denied(
                "this grant cannot read memory or variables; that needs the inspect right",
            ));
        }
        from_wire::capture(&self.0.limits, access.symbols(), capture)
    }

    pub(super) async fn observation(
        &self,
        caller: &Caller,
        request: v1::ObserveRequest,
    ) -> Result<v1::ObserveResponse> {
        let (access, View { state, recent_events, .. }) =
            self.look(caller, &request.session_id, Right::Watch).await?;
        let capture = self.capture(
            &access,
            request.capture.unwrap_or(v1::Capture { sample_count: 1, ..Default::default() }),
        )?;
        let _room = self.0.reply_room(capture.bytes())?;
        Ok(v1::ObserveResponse {
            moment: access.moment(&state.moment()),
            captured: Some(captured(&capture, Some(&state.session), &[], None)?),
            recent_events: access.events(recent_events.iter()),
        })
    }

    pub(super) async fn variables(
        &self,
        caller: &Caller,
        request: v1::ReadVariablesRequest,
    ) -> Result<v1::ReadVariablesResponse> {
        let (access, View { state, .. }) =
            self.look(caller, &request.session_id, Right::Inspect).await?;
        let (symbols, machine) = (access.symbols(), state.session.machine());
        let mut capture =
            self.capture(&access, v1::Capture { variables: request.names, ..Default::default() })?;
        let (memory, mut warnings) = (MachineMemory::of(machine), Vec::new());
        if capture.variables.is_empty() {
            let first = symbols.default_variables(DEFAULT_VARIABLES).into_iter();
            capture.variables =
                first.map(|variable| (variable.name().to_owned(), variable)).collect();
            warnings.extend(
                symbols
                    .is_empty()
                    .then(|| "the session has no symbols; run it with --symbols FILE".into()),
            );
        }
        let _room = self.0.reply_room(capture.bytes())?;
        warnings.extend(symbols.stale_globals_warning(&memory));
        let scene = symbols.scene(&memory);
        Ok(v1::ReadVariablesResponse {
            moment: access.moment(&state.moment()),
            variables: capture.read_variables(machine).into_iter().map(to_wire::variable).collect(),
            scene: to_wire::or_empty(scene),
            scene_name: to_wire::or_empty(scene.and_then(|scene| symbols.scene_title(scene))),
            warnings,
        })
    }
}

/// `images` are those that a step made of its `samples`. Without them the current picture is drawn
/// from `session`, which is absent when a resent request's session has moved on.
pub(super) fn captured(
    capture: &Capture,
    session: Option<&Session>,
    samples: &[Sample],
    images: Option<Images>,
) -> Result<v1::Captured> {
    let current = session.filter(|_| capture.samples > 0 && images.is_none()).map(|session| {
        let sample = Sample {
            frame: session.frame(),
            buttons: session.machine().buttons(),
            screen: session.digests().screen,
        };
        (sample, capture.image.render([(&sample, session.machine().screen())].into_iter()))
    });
    let resent_with_several =
        images.is_none() && samples.len() > 1 && capture.image != ImageSpec::None;
    let mut captured = match (current, samples) {
        (Some((sample, images)), []) => to_wire::pictures(&[sample], capture.image, images),
        (Some((_, images)), _) => to_wire::pictures(samples, capture.image, images),
        (None, _) => to_wire::pictures(samples, capture.image, images.unwrap_or_default()),
    };
    match session {
        Some(session) => {
            captured.variables = capture
                .read_variables(session.machine())
                .into_iter()
                .map(to_wire::variable)
                .collect();
            captured.memory =
                capture.read_memory(session.machine())?.into_iter().map(Into::into).collect();
            if resent_with_several {
                captured.image_error = "this is a resent request, so only its last picture is left; review the recording for the rest".into();
            }
        }
        None if capture.bytes() > 0 => {
            captured.image_error = "this is a resent request and the session has moved on, so its pictures and reads are gone".into();
        }
        None => {}
    }
    Ok(captured)
}

pub(super) fn inspection(
    session: &Session,
    view: Option<inspect_request::View>,
) -> Result<inspect_response::View> {
    use inspect_request::View as Asked;
    use inspect_response::View as Seen;
    let machine = session.machine();
    Ok(
        match view.ok_or_else(|| {
            Refusal::invalid("name a view: objects, registers, tile_map, palettes or memory")
        })? {
            Asked::Memory(range) => {
                Seen::Memory(from_wire::memory_range(&range)?.read(machine)?.into())
            }
            Asked::Registers(_) => Seen::Registers(registers(session)),
            Asked::Objects(asked) => Seen::Objects(objects(session, asked)?),
            Asked::TileMap(_) => {
                let rows = framestep_monitor::tile_map(machine).tiles;
                let (columns, tiles) = (
                    rows.first().map_or(0, Vec::len) as u32,
                    rows.iter().flatten().map(|&tile| tile.into()),
                );
                Seen::TileMap(v1::TileMap {
                    columns,
                    rows: rows.len() as u32,
                    tiles: tiles.collect(),
                })
            }
            Asked::Palettes(_) => {
                let colour = |hex: &String| {
                    u32::from_str_radix(hex.trim_start_matches('#'), 16).unwrap_or_default()
                };
                let wire = |palettes: &[[String; 4]]| {
                    palettes
                        .iter()
                        .map(|palette| v1::Palette {
                            colours: palette.iter().map(colour).collect(),
                        })
                        .collect()
                };
                let palettes = framestep_monitor::palettes(machine);
                Seen::Palettes(v1::Palettes {
                    background: wire(&palettes.background),
                    objects: wire(&palettes.objects),
                })
            }
        },
    )
}

fn registers(session: &Session) -> v1::Registers {
    let machine = session.machine();
    let Registers { a, f, b, c, d, e, h, l, sp, pc } = machine.registers();
    let [a, f, b, c, d, e, h, l] = [a, f, b, c, d, e, h, l].map(u32::from);
    let at = Location { bank: machine.bank_at(pc), address: pc };
    let (interrupts_enabled, halted, double_speed) =
        (machine.interrupts_enabled(), machine.halted(), machine.double_speed());
    let (sp, pc, location) =
        (sp.into(), pc.into(), to_wire::location(at, session.symbols().describe(at)));
    v1::Registers {
        a,
        f,
        b,
        c,
        d,
        e,
        h,
        l,
        sp,
        pc,
        interrupts_enabled,
        halted,
        double_speed,
        location,
    }
}

fn objects(session: &Session, asked: inspect_request::Objects) -> Result<v1::ObjectTable> {
    let (table, limit) = (
        framestep_monitor::objects(session.machine()),
        from_wire::count("limit", asked.limit, 40, 40)?,
    );
    let listed = table
        .objects
        .iter()
        .filter(|object| object.visible || !asked.visible_only)
        .take(limit as usize);
    let objects = listed.map(|object| v1::Object {
        index: object.index.into(),
        x: object.x.into(),
        y: object.y.into(),
        tile: object.tile.into(),
        attributes: object.attributes.into(),
        width: object.width.into(),
        height: object.height.into(),
        visible: object.visible,
    });
    Ok(v1::ObjectTable {
        objects: objects.collect(),
        peak_per_line: table.scanlines.peak_objects.into(),
        lines_over_limit: table
            .scanlines
            .lines_over_limit
            .iter()
            .map(|&line| line.into())
            .collect(),
    })
}
