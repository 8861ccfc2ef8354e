use framestep_api::v1;
use framestep_types::{Input, ParseError, Region};

/// What to play and what to get back: `Step::new("right+a:12 none:4").samples(4).read("score")`.
/// Inputs that do not parse are reported when the step is sent.
#[derive(Debug, Clone, Default)]
pub struct Step {
    request: v1::StepRequest,
    mistake: Option<ParseError>,
}

impl From<v1::StepRequest> for Step {
    fn from(request: v1::StepRequest) -> Self {
        Self { request, mistake: None }
    }
}

impl From<&[Input]> for Step {
    fn from(inputs: &[Input]) -> Self {
        let inputs = inputs.iter().map(|&input| input.into()).collect();
        v1::StepRequest { inputs, ..Default::default() }.into()
    }
}

impl From<Input> for Step {
    fn from(input: Input) -> Self {
        [input][..].into()
    }
}

impl From<&str> for Step {
    fn from(text: &str) -> Self {
        match Input::parse_list(text) {
            Ok(inputs) => inputs[..].into(),
            Err(mistake) => Self { mistake: Some(mistake), ..Self::default() },
        }
    }
}

impl Step {
    pub fn new(inputs: impl Into<Self>) -> Self {
        inputs.into()
    }

    fn capture(&mut self) -> &mut v1::Capture {
        self.request.capture.get_or_insert_default()
    }

    /// Returns this many pictures, evenly spread, the last at the end. They are PNG unless
    /// [`Step::format`] says otherwise.
    pub fn samples(mut self, count: u32) -> Self {
        self.capture().sample_count = count;
        self
    }

    pub fn format(mut self, format: v1::ImageFormat) -> Self {
        self.capture().image.get_or_insert_default().set_format(format);
        self
    }

    /// Enlarges PNG pictures 1 to 4 times.
    pub fn scale(mut self, scale: u32) -> Self {
        self.capture().image.get_or_insert_default().scale = scale;
        self
    }

    /// Shrinks raw pictures by 1, 2, 4 or 8.
    pub fn downscale(mut self, divisor: u32) -> Self {
        self.capture().image.get_or_insert_default().downscale = divisor;
        self
    }

    /// Returns a variable's value at the end.
    pub fn read(mut self, variable: impl Into<String>) -> Self {
        self.capture().variables.push(variable.into());
        self
    }

    /// Returns these bytes at the end.
    pub fn read_memory(mut self, region: Region, offset: u32, length: u32) -> Self {
        let region = v1::Region::from(region).into();
        self.capture().memory.push(v1::MemoryRange { region, offset, length, bank: None });
        self
    }

    /// Returns the scene in words at the end.
    pub fn describe(mut self) -> Self {
        self.capture().describe.get_or_insert_default();
        self
    }

    /// Stops at the end of the first frame on which the condition holds.
    pub fn until(mut self, condition: impl Into<String>) -> Self {
        self.request.until = condition.into();
        self
    }

    /// Stops at the end of a frame that executed `ld b,b`.
    pub fn stop_at_breakpoint(mut self) -> Self {
        self.request.stop_at_breakpoint = true;
        self
    }

    /// Stops at the end of the first frame with a runtime error. Warnings do not stop it.
    pub fn stop_on_error(mut self) -> Self {
        self.request.stop_on_error = true;
        self
    }

    pub fn sound(mut self) -> Self {
        self.request.sound = true;
        self
    }

    /// What the other console of a linked session holds meanwhile, and what to get back of it.
    pub fn partner(mut self, step: impl Into<Self>) -> Self {
        let Self { request, mistake } = step.into();
        self.request.partner_inputs = request.inputs;
        self.request.partner_capture = request.capture;
        Self { mistake: self.mistake.or(mistake), ..self }
    }

    /// In place of a fresh id: to cancel this step by name, or to settle an unknown outcome.
    pub fn request_id(mut self, id: impl Into<String>) -> Self {
        self.request.request_id = id.into();
        self
    }

    /// In place of the revision that the handle last saw.
    pub fn expect_revision(mut self, revision: u64) -> Self {
        self.request.expected_revision = Some(revision);
        self
    }

    pub fn into_request(self) -> Result<v1::StepRequest, ParseError> {
        self.mistake.map_or(Ok(self.request), Err)
    }
}
