//! What the four channels have in common.

/// A channel's five registers, NRx0 to NRx4.
pub(super) type Controls = [u8; 5];

pub(super) fn period(controls: &Controls) -> u16 {
    u16::from_le_bytes([controls[3], controls[4] & 7])
}

/// Runs a reloading countdown for `ticks`, and returns how often it ran out.
#[inline]
pub(super) fn count_down(countdown: &mut u16, reload: u32, ticks: u32) -> u32 {
    let Some(beyond) = ticks.checked_sub((*countdown).into()) else {
        *countdown -= ticks as u16;
        return 0;
    };
    *countdown = (reload - beyond % reload) as u16;
    1 + beyond / reload
}
