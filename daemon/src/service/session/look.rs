//! Reads of a session's committed state.

use framestep_api::v1;
use framestep_debugger::variable_to_wire;
use framestep_gameplay::Sight;
use framestep_monitor::MachineMemory;
use framestep_session::{Sample, Session};
use framestep_symbols::{Expression, Happening};

use super::SessionApi;
use crate::{
    Caller, Refusal, Result, Right,
    service::{from_wire, to_wire},
    sessions::{Access, Capture, Describe, ImageSpec, Images, Need, Status},
};

const DEFAULT_VARIABLES: usize = 32;

impl SessionApi {
    pub(super) async fn look(
        &self,
        caller: &Caller,
        id: &str,
        right: Right,
    ) -> Result<(Access, Status)> {
        let access = self.sessions.access(caller, id, Need::Grant(right))?;
        let status = access.handle.status().await?;
        Ok((access, status))
    }

    pub(super) fn capture(&self, access: &Access, capture: v1::Capture) -> Result<Capture> {
        if !access.sees_memory() && capture.variables.len() + capture.memory.len() > 0 {
            return Err(Refusal::denied(
                "this grant cannot read memory or variables; that needs the inspect right",
            ));
        }
        let describe = capture.describe.map(|v1::DescribeOptions { whole_map }| Describe {
            whole_map,
            sees_memory: access.sees_memory(),
        });
        Ok(Capture { describe, ..from_wire::capture(&self.limits, access.symbols(), capture)? })
    }

    pub(super) async fn observation(
        &self,
        caller: &Caller,
        request: v1::ObserveRequest,
    ) -> Result<v1::ObserveResponse> {
        let (access, Status { committed, recent_events, .. }) =
            self.look(caller, &request.session_id, Right::Watch).await?;
        let one_picture = v1::Capture { sample_count: 1, ..Default::default() };
        let capture = self.capture(&access, request.capture.unwrap_or(one_picture))?;
        let _memory = self.reply_memory.reserve(caller, capture.bytes())?;
        Ok(v1::ObserveResponse {
            moment: access.moment_now(&committed),
            captured: Some(captured(&capture, Some(access.side(&committed)), &[], None)?),
            recent_events: access
                .events(recent_events[access.console.index()].iter().flat_map(|it| it.iter())),
        })
    }

    pub(super) async fn variables(
        &self,
        caller: &Caller,
        request: v1::ReadVariablesRequest,
    ) -> Result<v1::ReadVariablesResponse> {
        let (access, Status { committed, .. }) =
            self.look(caller, &request.session_id, Right::Inspect).await?;
        let symbols = access.symbols();
        let machine = access.side(&committed).machine();
        let mut capture =
            self.capture(&access, v1::Capture { variables: request.names, ..Default::default() })?;
        let memory = MachineMemory::of(machine);
        let mut warnings = Vec::new();
        if capture.variables.is_empty() {
            let first = symbols.default_variables(DEFAULT_VARIABLES).into_iter();
            capture.variables =
                first.map(|variable| (variable.name().to_owned(), variable)).collect();
            if symbols.is_empty() {
                warnings.push("the session has no symbols; start it with its symbol files".into());
            }
        }
        let _memory = self.reply_memory.reserve(caller, capture.bytes())?;
        warnings.extend(symbols.stale_globals_warning(&memory));
        let scene = symbols.scene(&memory);
        Ok(v1::ReadVariablesResponse {
            moment: access.moment_now(&committed),
            variables: capture.read_variables(machine).into_iter().map(variable_to_wire).collect(),
            scene: to_wire::or_empty(scene),
            scene_name: to_wire::or_empty(scene.and_then(|scene| symbols.scene_title(scene))),
            warnings,
        })
    }

    pub(super) async fn evaluation(
        &self,
        caller: &Caller,
        request: v1::EvaluateRequest,
    ) -> Result<v1::EvaluateResponse> {
        let (access, Status { committed, .. }) =
            self.look(caller, &request.session_id, Right::Inspect).await?;
        let expression = Expression::parse(&request.expression, access.symbols())
            .map_err(Refusal::expression)?;
        if let Some(name) = expression.frame_function() {
            let name = &expression.text()[name];
            let message = format!("{name}() needs running frames; give it to a step as `until`");
            return Err(Refusal::new(v1::Reason::InvalidExpression, message));
        }
        let count = |counted: Happening| {
            let (counts, key) = match counted {
                Happening::Event(name) => (&request.events, name),
                Happening::Mark(label) => (&request.marks, label),
                Happening::Log(text) => (&request.logged, text),
                Happening::Said(text) => (&request.said, text),
            };
            counts.get(key).copied().unwrap_or(0)
        };
        let value =
            expression.value_now(&MachineMemory::of(access.side(&committed).machine()), count);
        Ok(v1::EvaluateResponse {
            moment: access.moment_now(&committed),
            value_json: value.to_json().to_string(),
            holds: value.holds(),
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
        let sample = session.sample();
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
            let readings = capture.read_variables(session.machine());
            captured.variables = readings.into_iter().map(variable_to_wire).collect();
            captured.memory =
                capture.read_memory(session.machine())?.into_iter().map(Into::into).collect();
            captured.description = capture.describe.map(|asked| description(session, asked));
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

fn description(
    session: &Session,
    Describe { whole_map, sees_memory }: Describe,
) -> v1::Description {
    let sight = match session.task() {
        _ if sees_memory => Sight::Memory,
        Some((task, _)) if task.allow_describe => Sight::Screen,
        _ => Sight::Nothing,
    };
    let options = v1::DescribeOptions { whole_map };
    framestep_gameplay::describe(session.machine(), session.symbols(), options, sight)
}
