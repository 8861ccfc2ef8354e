//! Makes sled's flush survive a power cut.
//!
//! On Linux sled flushes with `sync_file_range`, which commits neither the file's size nor its
//! extents, nor the drive's cache. Defining that symbol here makes the linker prefer it to libc's.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Result, StoreError};

static SYNCS: AtomicU64 = AtomicU64::new(0);

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn sync_file_range(
    file: libc::c_int,
    _offset: i64,
    _bytes: i64,
    _flags: libc::c_uint,
) -> libc::c_int {
    SYNCS.fetch_add(1, Ordering::Relaxed);
    // SAFETY: fdatasync touches no memory, and reports a bad descriptor through errno.
    unsafe { libc::fdatasync(file) }
}

/// How often this process has called the replacement.
pub(crate) fn syncs() -> u64 {
    SYNCS.load(Ordering::Relaxed)
}

/// Fails unless `flush`, which must write something, goes through the replacement.
pub(crate) fn prove(flush: impl FnOnce() -> Result<()>) -> Result<()> {
    // Keeps the function in the program whatever the linker would discard.
    #[cfg(target_os = "linux")]
    std::hint::black_box(sync_file_range as extern "C" fn(_, _, _, _) -> _);

    let before = syncs();
    flush()?;
    if cfg!(target_os = "linux") && syncs() == before {
        return Err(StoreError::NotDurable);
    }
    Ok(())
}
