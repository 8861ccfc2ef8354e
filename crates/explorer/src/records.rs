//! The longest trail that has reached each place. With the key in hand, old rooms are new again.

const SLOTS: usize = 1 << 16;
/// Trails that differ by fewer marks have got equally far.
const MARGIN: u32 = 24;
/// Promise falls with each such part of the longest trail by which a trail lags behind it.
const LAG_PARTS: f32 = 100.0;

#[derive(Clone, Copy, Default)]
struct Record {
    length: u32,
    /// The trips that have equalled it.
    visits: u16,
}

/// Places share slots, so that it never grows.
pub(crate) struct Records {
    slots: Vec<Record>,
    longest: u32,
}

impl Default for Records {
    fn default() -> Self {
        Self { slots: vec![Record::default(); SLOTS], longest: 0 }
    }
}

impl Records {
    /// Gives whether a trail of this length sets a record there.
    pub fn visit(&mut self, place: u64, length: u32, is_first_of_trip: bool) -> bool {
        let record = &mut self.slots[place as usize % SLOTS];
        let is_record = length >= record.length + MARGIN;
        if is_record {
            *record = Record { length, visits: 0 };
            self.longest = self.longest.max(length);
        } else if is_first_of_trip && length + MARGIN > record.length {
            record.visits = record.visits.saturating_add(1);
        }
        is_record
    }

    /// What a record is worth now: nothing once it is broken.
    pub fn promise(&self, place: u64, length: u32) -> f32 {
        let record = self.slots[place as usize % SLOTS];
        if record.length > length {
            return 0.0;
        }
        let lag = 1.0 + LAG_PARTS * (self.longest - length) as f32 / self.longest as f32;
        1.0 / (lag * lag * (1.0 + f32::from(record.visits)))
    }
}
