//! What is settled for a line when its mode 3 begins, and how long that mode then lasts.

use super::{EARLIEST_HBLANK, Ppu, lcdc, oam::Objects};

/// The window's left edge is at WX less this.
pub(super) const WINDOW_OFFSET: u8 = 7;
const WINDOW_DOTS: u16 = 6;
const OBJECT_DOTS: u16 = 6;

#[derive(Clone, Copy)]
pub(super) struct LinePlan {
    pub objects: Objects,
    /// The low three bits of SCX.
    pub fine_scroll: u8,
    /// The first dot on which STAT shows mode 0.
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

    /// WX, if the window shows on `line`.
    #[inline]
    pub(super) fn window_on(&self, line: u8) -> Option<u8> {
        let x = self.registers.window_x;
        (self.control(lcdc::WINDOW) && x < 167 && self.window_reached_by(line)).then_some(x)
    }

    /// WX, if a DMG's window is off on `line` but would start on the edge of a background tile.
    /// One blank pixel goes out there, and moves the rest of the line.
    #[inline]
    pub(super) fn window_gap(&self, line: u8, fine_scroll: u8) -> Option<u8> {
        let x = self.registers.window_x;
        let on_edge = (1..167).contains(&x) && (x + fine_scroll) % 8 == WINDOW_OFFSET;
        (!self.cgb && on_edge && !self.control(lcdc::WINDOW) && self.window_reached_by(line))
            .then_some(x)
    }

    /// The dots by which the first line after the LCD comes on runs late.
    pub(super) fn line_delay(&self, line: u8) -> u16 {
        if self.warming_up && line == 0 { 2 } else { 0 }
    }

    #[inline]
    pub(super) fn make_plan(&self, line: u8) -> LinePlan {
        let objects = self.find_objects(line);
        let fine_scroll = self.registers.scroll_x & 7;
        let window = self.window_on(line);
        let mut hblank = EARLIEST_HBLANK + self.line_delay(line) + u16::from(fine_scroll);
        if let Some(x) = window {
            hblank += WINDOW_DOTS + u16::from(x == 0 && fine_scroll > 0);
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
                hblank += OBJECT_DOTS;
                if std::mem::replace(&mut last_tile, column >> 3 | layer) != last_tile {
                    hblank += u16::from(5u8.saturating_sub(column & 7));
                }
            }
        }
        LinePlan { objects, fine_scroll, hblank }
    }
}
