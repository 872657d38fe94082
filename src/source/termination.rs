//! What happens on SIGTERM and SIGINT: running programs are stopped, and temporary files removed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);
/// Threads share it while they run a program or write a temporary file. The clean-up takes it for good.
static WORK: RwLock<()> = RwLock::new(());

/// The clean-up waits until the guard is dropped. Once that has begun, this never returns. A thread holds one at most.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    let guard = WORK.read().unwrap_or_else(PoisonError::into_inner);
    if is_requested() {
        give_way(guard);
    }
    guard
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::SeqCst)
}

/// Waits for the end of the process. Going on would report a program that was stopped as a fault.
pub fn give_way(guard: RwLockReadGuard<'static, ()>) -> ! {
    drop(guard);
    loop {
        std::thread::park();
    }
}

/// After `clean_up`, the process ends by the signal, as its parent expects.
#[cfg(unix)]
pub fn on_signal(clean_up: fn()) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        IS_REQUESTED.store(true, Ordering::SeqCst);
        let _all_work = WORK.write();
        clean_up();
        // It fails only for a signal that it does not know.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn on_signal(_clean_up: fn()) -> std::io::Result<()> {
    Ok(())
}
