//! A sign of life while a download is slow.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_secs(2);
/// Between two lines, however many downloads are slow.
const PAUSE: Duration = Duration::from_secs(10);

static LAST_LINE: Mutex<Option<Instant>> = Mutex::new(None);

/// Runs `download`, and logs now and then that it is not done. The lines name no address: one may hold a value that
/// a later render shows to be secret.
pub fn for_download<T>(download: impl FnOnce() -> T) -> T {
    let (done, is_done) = mpsc::channel::<()>();
    let started = Instant::now();
    let watch = move || {
        while is_done.recv_timeout(QUIET_START) == Err(RecvTimeoutError::Timeout) {
            let mut last_line = LAST_LINE.lock().unwrap_or_else(PoisonError::into_inner);
            if last_line.is_none_or(|written| written.elapsed() >= PAUSE) {
                *last_line = Some(Instant::now());
                tracing::info!("Waiting for a download, {} s so far.", started.elapsed().as_secs());
            }
        }
    };
    // Without the thread, only the lines are lost.
    let _ = std::thread::Builder::new().spawn(watch);
    let outcome = download();
    drop(done);
    outcome
}
