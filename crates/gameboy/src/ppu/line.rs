//! What is settled for a line when its mode 3 begins, and how long that mode then lasts.

use super::{
    Ppu, lcdc,
    scan::Objects,
    timing::{EARLIEST_HBLANK, FIRST_LINE_DELAY},
    window::LAST_WINDOW_X,
};

// Pan Docs, "Mode 3 length".
const WINDOW_DOTS: u16 = 6;
const OBJECT_DOTS: u16 = 6;

#[derive(Clone, Copy)]
pub(super) struct LinePlan {
    pub objects: Objects,
    /// The low three bits of SCX.
    pub fine_scroll: u8,
    /// The dot on which the last column is reached, before a window or objects there are fetched.
    pub last_column: u16,
    /// The first dot after mode 3.
    pub hblank: u16,
}

impl Ppu {
    /// The current line's plan. Whatever changes one of its inputs during mode 3 calls this first,
    /// so it comes out the same however late it is made.
    #[inline]
    pub(super) fn plan(&mut self) -> &mut LinePlan {
        match self.plan {
            Some(ref mut plan) => plan,
            None => self.settle_plan(),
        }
    }

    fn settle_plan(&mut self) -> &mut LinePlan {
        self.note_object_search();
        let plan = self.make_plan(self.line);
        self.plan.insert(plan)
    }

    /// The dots by which the first line after the LCD comes on runs late.
    #[inline]
    pub(super) fn line_delay(&self, line: u8) -> u16 {
        if self.warming_up && line == 0 { FIRST_LINE_DELAY } else { 0 }
    }

    #[inline(always)]
    pub(super) fn make_plan(&self, line: u8) -> LinePlan {
        let objects = self.find_objects(line);
        let fine_scroll = self.registers.scroll_x & 7;
        let window = self.window_on(line);
        let mut hblank = EARLIEST_HBLANK + self.line_delay(line) + u16::from(fine_scroll);
        let mut last_column = hblank - 1;
        if let Some(x) = window {
            hblank += WINDOW_DOTS + u16::from(x == 0 && fine_scroll > 0);
            last_column = if x < LAST_WINDOW_X { hblank - 1 } else { last_column };
        }
        if self.cgb || self.control(lcdc::OBJECTS) {
            // The first object over a tile also waits for the background fetch under way.
            let mut last_tile = u8::MAX;
            for object in objects.as_slice().iter().take_while(|object| object.x < 168) {
                let (column, layer) = match (window, self.window_gap(line, fine_scroll)) {
                    _ if object.x == 0 => (0, 0),
                    (Some(0), _) => (object.x - 1 + fine_scroll, 0x80),
                    (Some(x), _) if object.x > x => (object.x - x - 1, 0x80),
                    (_, Some(x)) if object.x > x => (object.x + fine_scroll - 1, 0),
                    _ => (object.x + fine_scroll, 0),
                };
                let mut dots = OBJECT_DOTS;
                if std::mem::replace(&mut last_tile, column >> 3 | layer) != last_tile {
                    dots += u16::from(5u8.saturating_sub(column & 7));
                }
                hblank += dots;
                last_column += if object.x < 167 { dots } else { 0 };
            }
        }
        LinePlan { objects, fine_scroll, last_column, hblank }
    }
}
