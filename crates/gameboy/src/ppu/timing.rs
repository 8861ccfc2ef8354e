//! The dots on which things happen, counted from the moment that LY changes.
//!
//! Pan Docs gives these to the machine cycle. Each is pinned to the dot by the hardware tests that
//! its comment names: a folder of Gambatte's, unless it says otherwise.

/// The CPU meets the PPU at slightly different moments on each console and at each speed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clocking {
    Dmg,
    Cgb,
    DoubleSpeed,
}

/// A number of dots for each [`Clocking`], in that order.
pub(super) type Dots = [u16; 3];

// The line itself.

pub(crate) const LINE_DOTS: u16 = 456;
/// STAT shows mode 2, and then mode 3, from these dots (`m2int_m2stat`, `lcd_offset`).
pub(super) const MODE_2_START: u16 = 1;
pub(super) const MODE_3_START: u16 = 81;
/// Mode 3 ends here on a line with no scrolling, window or objects (`m2int_m3stat`).
pub(super) const EARLIEST_HBLANK: u16 = 253;
/// Mode 3 is over by this dot unless registers were written during it (Pan Docs, "Rendering").
pub(super) const LATEST_HBLANK: u16 = 384;
/// The line on which the LCD comes on runs this late (`enable_display`).
pub(super) const FIRST_LINE_DELAY: u16 = 2;
/// LY is compared with LYC and WY on this dot and every fourth after it. VBlank begins and ends
/// on it too (`lycEnable`, `m1`, `window/arg`).
pub(super) const SAMPLE: u16 = 2;
/// LY turns to zero early in the last line, and is compared as zero from this dot (`ly0`).
pub(super) const ZERO_SAMPLE: u16 = 10;

// What a read sees.

/// A read shows the next LY this early (`lcd_offset`).
pub(super) const LY_LEAD: Dots = [1, 1, 0];
/// LY reads zero from this dot of the last line (`ly0`; a CGB-C is as early as a DMG).
pub(super) const LY_ZERO: Dots = [3, 5, 5];
/// STAT's flag is clear for this long before each new line is compared (`lycint_lycflag`; a CGB-C
/// at single speed is like a DMG).
pub(super) const FLAG_GAP: Dots = [2, 0, 1];
/// Mode 0 is shown, and OAM and VRAM come free, this late (`sprites`, `vram_m3`, `oam_access`).
pub(super) const MODE_0_LAG: Dots = [0, 0, 1];
/// OAM, VRAM and the palettes are locked from these dots (`oam_access`, `vram_m3`, `cgbpal_m3`).
pub(super) const OAM_READ_LOCK: Dots = [0, 0, 1];
pub(super) const OAM_WRITE_LOCK: Dots = [1, 0, 0];
pub(super) const VRAM_READ_LOCK: Dots = [80, 83, 82];
pub(super) const VRAM_WRITE_LOCK: Dots = [81, 83, 82];
pub(super) const PALETTE_LOCK: Dots = [84, 84, 83];
/// The palettes come free this far into HBlank (`cgbpal_m3`).
pub(super) const PALETTE_LAG: Dots = [4, 4, 3];

// The STAT interrupt and VRAM DMA.

/// The mode 2 condition is a pulse that ends on this dot (`m2enable`).
pub(super) const SCAN_PULSE: u16 = 4;
/// The mode 0 condition follows the last column by this much, and a block of VRAM DMA follows the
/// end of mode 3 by as much (`m0enable`, `dma`).
pub(super) const HBLANK_LAG: u16 = 2;
/// An HBlank DMA that is started from this dot on waits for the next line (`dma`).
pub(super) const LAST_BLOCK_START: Dots = [453, 453, 455];

// When a write takes hold.

/// A select of STAT is on, or off, this long after it is written (`m0enable`, `m2enable`). In
/// between, a DMG has every select on (Pan Docs, "Spurious STAT interrupts").
pub(super) const SELECT_ON_LAG: Dots = [0, 2, 1];
pub(super) const SELECT_OFF_LAG: Dots = [1, 3, 1];
/// The comparisons see a new LYC (`lycEnable`), and a new WY or window switch (`window/arg`).
pub(super) const LYC_LAG: Dots = [1, 4, 2];
pub(super) const WY_LAG: Dots = [1, 3, 2];
/// The first comparison with WY that counts in a frame (`window/arg`).
pub(super) const FIRST_WY_SAMPLE: Dots = [SAMPLE, SAMPLE + 4, SAMPLE + 4];
/// The scan takes the first object's place and size on this dot (`oamdma`, `sprites`).
pub(super) const FIRST_OBJECT: u16 = 2;
/// It takes objects for tall this long after they no longer are (`sprites`).
pub(super) const SHORT_OBJECTS_LAG: Dots = [0, 2, 0];

/// The dot from which the pixel pipeline sees a register that is written on `dot`
/// (mealybug's tests, `window`).
pub(super) fn pipeline_sees(register: u8, clocking: Clocking, dot: u16) -> u16 {
    match (register, clocking) {
        (0x4B, Clocking::Cgb) => dot + 1,
        (0x4B, _) | (0x42, Clocking::Cgb | Clocking::DoubleSpeed) => dot,
        (0x40, Clocking::Cgb | Clocking::DoubleSpeed) => dot - 1,
        _ => dot - 2,
    }
}

/// The fine scroll sees a new SCX this long before the end of the write's cycle (`scx_during_m3`).
pub(super) const FINE_SCROLL_LEAD: Dots = [1, 0, 2];
