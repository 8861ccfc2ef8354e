//! From a crash, a hang or a wrong value to the line that caused it.

use crate::{prelude::*, subject::question};

/// Each has a picture and a few dozen lines.
const SHOWN_FAULTS: usize = 4;

question! {
    /// Find the line of code that made the game crash or hang.
    ///
    /// It also finds reads of RAM that was never written. Each fault has a sentence, its cause, a
    /// backtrace, the last instructions and a picture. It needs no recording, and changes nothing.
    pub struct Explain {
        from_frame: Option<u64>,
        to_frame: Option<u64>,
        /// Default true.
        include_images: Option<bool>,
    }
}

impl Explain {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let investigation = self.subject().open(call.server).await?;
        let request = v1::ExplainRequest {
            frames: Some(v1::FrameRange { from_frame: self.from_frame, to_frame: self.to_frame }),
            omit_pictures: self.include_images == Some(false),
            ..Default::default()
        };
        let reply = call.unless_cancelled(investigation.ask(request)).await?;

        // Warnings must not crowd out an error.
        let mut shown: Vec<_> = reply.faults.iter().collect();
        shown.sort_by_key(|fault| !fault.is_error);
        let others = shown.split_off(SHOWN_FAULTS.min(shown.len()));
        shown.sort_by_key(|fault| fault.frame);
        let sources = &investigation.sources;
        let others: Vec<_> = others.iter().map(|fault| views::fault(fault, sources)).collect();
        let output = Output::new(json!({
            "faults": shown.iter().map(|fault| views::fault_in_full(fault, sources)).collect::<Value>(),
            "otherFaults": (!others.is_empty()).then_some(others),
            "omittedFaults": (reply.omitted_faults > 0).then_some(reply.omitted_faults),
            "searched": views::searched(reply.searched.as_ref()),
            "next": shown.is_empty().then_some("Nothing crashed or hung in these frames. For a wrong value, call emulator_why."),
        }));
        Ok(output.images(shown.iter().map(|fault| fault.picture.clone())))
    }
}

question! {
    /// Find the code that last wrote a variable.
    ///
    /// The writes come newest first, each with its frame, old and new value, line of code and
    /// backtrace. It covers DMA and pokes, needs no recording, and changes nothing.
    pub struct Why {
        /// As in score, wScore:u16 or $C0A0.
        variable: String,
        /// Look back from the end of this frame. Default: the last.
        frame: Option<u64>,
        /// Only writes that changed the value.
        changed: Option<bool>,
        /// Only writes that made this condition true, as in: lives > 9.
        made_true: Option<String>,
        /// Default 5.
        limit: Option<Within<1, 100>>,
    }
}

impl Why {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let investigation = self.subject().open(call.server).await?;
        let request = v1::FindWritesRequest {
            variable: self.variable,
            frame: self.frame,
            max_writes: or(self.limit, 5),
            changed: self.changed == Some(true),
            made_true: self.made_true.unwrap_or_default(),
            ..Default::default()
        };
        let reply = call.unless_cancelled(investigation.ask(request)).await?;
        Ok(Output::new(json!({
            "value": reply.variable.map(|variable| json::embedded(&variable.value_json)),
            "writes": json::each(&reply.writes, |write| views::write(write, &investigation.sources)),
            "searched": views::searched(reply.searched.as_ref()),
        })))
    }
}
