//! A first look: owners playing side by side, each safe from the others. `tour` has the rest.

use std::{path::PathBuf, time::Instant};

use framestep_client::{Client, Reason, Session, Step, write_atomically};
use framestep_demo::{HEALTHY, LOSING_ROUTE, WINNING_ROUTE};
use framestep_types::{Input, Model, game_seconds};
use futures::future::try_join_all;
use indicatif::{MultiProgress, ProgressBar};

use super::tour;
use crate::{interrupt::unless_ctrl_c, pictures, prelude::*};

/// As an agent would play: a look and a decision every 24 frames.
const STEP_FRAMES: u64 = 24;
const FROM_START_TO_END: u64 = u64::MAX;

struct Player {
    name: &'static str,
    model: Model,
    route: &'static str,
    frames: u64,
}

const PLAYERS: [Player; 6] = [
    Player { name: "idler", model: Model::Cgb, route: "none:120", frames: FROM_START_TO_END },
    Player { name: "jumper", model: Model::Cgb, route: WINNING_ROUTE, frames: 152 },
    Player { name: "stroller", model: Model::Cgb, route: WINNING_ROUTE, frames: 480 },
    Player { name: "daredevil", model: Model::Cgb, route: LOSING_ROUTE, frames: FROM_START_TO_END },
    Player { name: "retro", model: Model::Dmg, route: WINNING_ROUTE, frames: 790 },
    Player { name: "winner", model: Model::Cgb, route: WINNING_ROUTE, frames: FROM_START_TO_END },
];

#[derive(clap::Args)]
pub struct Demo {
    /// Where to write the pages, the recordings and the game
    #[arg(long, value_name = "DIR", default_value = "framestep-demo")]
    out: PathBuf,
}

/// How one player's run ended.
struct Finished {
    session: Session,
    last_step: v1::StepResponse,
    last_event: Option<v1::Event>,
}

impl Finished {
    fn score(&self) -> &str {
        self.last_step.captured().variables.first().map_or("", |score| &score.value_json)
    }
}

impl Player {
    async fn play(&self, owner: &Client, bar: ProgressBar) -> Result<Finished> {
        let inputs = Input::window(&Input::parse_list(self.route)?, 0, self.frames);
        let frames = Input::total_frames(&inputs);
        bar.set_length(frames);
        let boot = tour::boot(HEALTHY).model(self.model).label("player", self.name);
        let session = owner.run(boot).await?;
        let mut finish = Finished { session, last_step: Default::default(), last_event: None };
        for done in (0..frames).step_by(STEP_FRAMES as usize) {
            let step =
                Step::new(&Input::window(&inputs, done, STEP_FRAMES)[..]).samples(1).read("score");
            finish.last_step = finish.session.step(step).await?;
            let events = finish.last_step.events.iter();
            let latest = events.rev().find(|event| event.kind() != v1::EventKind::Pass).cloned();
            finish.last_event = latest.or(finish.last_event);
            bar.inc(finish.last_step.advanced_frames);
            bar.set_message(format!("score {}", finish.score()));
        }
        Ok(finish)
    }
}

impl Demo {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let sheet = self.out.join("contact-sheet.png");
        check_writable(&sheet)?;
        let daemon = context.own_daemon().await?;
        if !context.json() {
            let host =
                if daemon.private.is_some() { "a private daemon" } else { daemon.client.address() };
            let owners = PLAYERS.len();
            note(&format!("{owners} owners play Radish Run at once, over gRPC to {host}.\n"));
        }
        let owners = PLAYERS.each_ref().map(|_| daemon.client.new_owner());
        let output = unless_ctrl_c(self.show(&owners, sheet)).await;
        let closed = try_join_all(owners.iter().map(Client::close_all)).await;
        output.and_then(|output| Ok(closed.map(|_| output)?))
    }

    async fn show(&self, owners: &[Client], sheet: PathBuf) -> Result<Output> {
        let (bars, began) = (MultiProgress::new(), Instant::now());
        let runs = PLAYERS
            .iter()
            .zip(owners)
            .map(|(player, owner)| player.play(owner, bars.add(progress(player.name, 0))));
        let finishes = try_join_all(runs).await?;
        let seconds = began.elapsed().as_secs_f64();

        let (intruder, victim) = (&PLAYERS[0], &PLAYERS[PLAYERS.len() - 1]);
        let target = &finishes[PLAYERS.len() - 1].session;
        let refusal = match owners[0].close(target.id()).await {
            Err(error) if error.reason() == Reason::SessionNotFound => error,
            Err(error) => return Err(error.into()),
            Ok(_) => {
                let message = "one owner closed another's session";
                return Err(Failure::new(Exit::CHECK_FAILED, "not_refused", message));
            }
        };
        target.status().await?;

        let forks = tour::fork(&owners[0]).await?;
        let (evidence, pages) = tour::evidence(&owners[0], &self.out).await?;
        let pages: Vec<_> =
            pages.into_iter().chain([(sheet.clone(), "each owner's last picture")]).collect();
        let rom = self.write_files(&finishes, &sheet)?;
        let frames: u64 = finishes.iter().map(|finish| finish.last_step.moment().frame).sum();
        let rows = PLAYERS.iter().zip(&finishes).map(|(player, finish)| {
            let frame = finish.last_step.moment().frame;
            let event = finish.last_event.as_ref().map(text::event);
            [
                player.name.into(),
                finish.session.id().into(),
                player.model.to_string(),
                frame.to_string(),
                finish.score().into(),
                event.unwrap_or_default(),
            ]
        });
        let quoted_rom = shlex::try_quote(&rom).unwrap_or_default();
        let text = [
            text::table(&["OWNER", "SESSION", "MODEL", "FRAME", "SCORE", "LAST EVENT"], rows),
            format!("That is {:.0} s of play in {seconds:.2} s.", game_seconds(frames)),
            format!(
                "The {} tries to close the {}'s session, and is refused:\n  {refusal}",
                intruder.name, victim.name
            ),
            forks.text,
            evidence.text,
            text::table(
                &["OPEN", "TO SEE"],
                pages.iter().map(|(path, what)| [path.display().to_string(), what.to_string()]),
            ),
            format!(
                "To play by keyboard: framestep open {quoted_rom}\n\
                 From a script, start `framestepd`, and then:\n  S=$(framestep run {quoted_rom})\n  framestep step $S start:2 right:84 right+a:8\n  framestep observe $S"
            ),
        ];
        let player = |(player, finish): (&Player, &Finished)| {
            let named = json!({"owner": player.name, "score": json::embedded(finish.score())});
            join(named, json::moment(finish.last_step.moment()))
        };
        let json = json!({
            "sessions": PLAYERS.iter().zip(&finishes).map(player).collect::<Vec<_>>(),
            "frames": frames,
            "seconds": seconds,
            "refusal": refusal.reason().name().to_lowercase(),
            "sheet": sheet.to_string_lossy(),
            "rom": rom,
            "pages": pages.iter().map(|(path, _)| path.to_string_lossy()).collect::<Vec<_>>(),
        });
        Ok(Output::new(json, text.join("\n\n")).with(forks.json).with(evidence.json))
    }

    /// Gives the ROM's path.
    fn write_files(&self, finishes: &[Finished], sheet: &std::path::Path) -> Result<String> {
        let last_pictures =
            finishes.iter().flat_map(|finish| finish.last_step.captured().samples.last());
        let captioned: Vec<_> =
            last_pictures.zip(PLAYERS.map(|player| Some(player.name.into()))).collect();
        write_atomically(sheet, &pictures::sheet(&captioned)?.to_png())?;
        let rom = self.out.join("radish-run.gb");
        for (extension, bytes) in [("gb", HEALTHY.rom), ("noi", HEALTHY.noi), ("cdb", HEALTHY.cdb)]
        {
            write_atomically(rom.with_extension(extension), bytes)?;
        }
        Ok(rom.display().to_string())
    }
}
