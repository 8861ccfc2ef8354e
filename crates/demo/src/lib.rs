//! Radish Run, Framestep's demo game. This crate's README lists its variables, sections and events.

pub mod bugs;
pub mod secrets;
#[cfg(test)]
mod tests;

/// One build of the game and its symbol files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Build {
    pub name: &'static str,
    pub rom: &'static [u8],
    /// Addresses.
    pub noi: &'static [u8],
    /// Types and addresses.
    pub cdb: &'static [u8],
}

impl std::fmt::Debug for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

macro_rules! build {
    ($name:literal) => {
        Build {
            name: $name,
            rom: include_bytes!(concat!("../builds/", $name, ".gb")),
            noi: include_bytes!(concat!("../builds/", $name, ".noi")),
            cdb: include_bytes!(concat!("../builds/", $name, ".cdb")),
        }
    };
}

/// Never drops a frame.
pub const HEALTHY: Build = build!("healthy");
/// `compute_wind_table` makes every fourth game frame of the section `orchard` overrun.
pub const SLOW: Build = build!("slow");
/// The same as [`HEALTHY`] frame for frame, with its variables at other addresses.
pub const MOVED: Build = build!("moved");

pub const BUILDS: [Build; 3] = [HEALTHY, SLOW, MOVED];

/// The game with every case of [`bugs`] in it. It plays as [`HEALTHY`] does until Select is pressed.
pub const BUGS: Build = build!("bugs");
/// [`BUGS`] with [`bugs::LOCAL_OVERRUN`] mended.
pub const BUGS_FIXED: Build =
    Build { name: "bugs-fixed", rom: include_bytes!("../builds/bugs-fixed.gb"), ..BUGS };

/// The game with a pause screen, a menu and more to do, in which the bugs of [`secrets`] are hidden.
pub const SECRETS: Build = build!("secrets");

/// A race between two linked consoles. Start on one of them begins it.
pub const DUEL: Build = build!("duel");

/// Errand, a small adventure with the memory layout of GB Studio 3.1 and of 4.2. It has no `.cdb`.
pub const ERRANDS: [Build; 2] = [
    Build {
        name: "errand3",
        rom: include_bytes!("../builds/errand3.gb"),
        noi: include_bytes!("../builds/errand3.noi"),
        cdb: &[],
    },
    Build {
        name: "errand4",
        rom: include_bytes!("../builds/errand4.gb"),
        noi: include_bytes!("../builds/errand4.noi"),
        cdb: &[],
    },
];

/// The healthy build's ROM.
pub const ROM: &[u8] = HEALTHY.rom;

/// From the title screen to the goal, with no life lost, on every build and model. It waits at the
/// crate after the orchard for long enough that the slow build catches up.
pub const WINNING_ROUTE: &str = "start:2 right:84 right+a:8 right:44 right+a:8 right:40 right+a:8 \
    right:60 right+a:8 right:434 right+a:8 right:70 right+a:8 right:52 right+a:8 right:62 right+a:8 \
    right:62 right+a:8 right:170";

/// From the title screen into the first thorns, losing one life.
pub const LOSING_ROUTE: &str = "start:2 right:120";
