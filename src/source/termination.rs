//! What happens on SIGTERM, SIGINT and SIGHUP: running programs are stopped, and temporary files removed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock, PoisonError, RwLock, RwLockReadGuard};

static CLEAN_UP: OnceLock<fn()> = OnceLock::new();
static IS_REQUESTED: AtomicBool = AtomicBool::new(false);
/// Threads share it while they run a program or write a temporary file. The clean-up takes it for good.
static WORK: RwLock<()> = RwLock::new(());

/// The clean-up waits until the guard is dropped. Once that has begun, this never returns. A thread holds one at most.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    // Until now there was nothing to clean up, and many runs never get here.
    start_watching();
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
pub fn on_signal(clean_up: fn()) {
    CLEAN_UP.get_or_init(|| clean_up);
    if is_first_process() {
        start_watching();
    }
}

/// That of a container. No signal ends it by default.
fn is_first_process() -> bool {
    std::process::id() == 1
}

fn start_watching() {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        if let Some(Err(cause)) = CLEAN_UP.get().map(|clean_up| watch(*clean_up)) {
            tracing::warn!("cannot watch for signals, so one may leave temporary files behind: {cause}");
        }
    });
}

#[cfg(unix)]
fn watch(clean_up: fn()) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    if !is_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        IS_REQUESTED.store(true, Ordering::SeqCst);
        let _all_work = WORK.write();
        clean_up();
        if is_first_process() {
            std::process::exit(128 + signal);
        }
        // It fails only for a signal that it does not know.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    })?;
    Ok(())
}

/// As `nohup` has SIGHUP ignored. Only Linux tells that without unsafe code.
#[cfg(unix)]
fn is_ignored(signal: std::ffi::c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

#[cfg(not(unix))]
fn watch(_clean_up: fn()) -> std::io::Result<()> {
    Ok(())
}
