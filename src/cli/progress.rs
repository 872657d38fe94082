//! The progress bar.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, WeakProgressBar};

use crate::analysis::Progress;

/// A run shorter than this shows no bar, which would only flicker.
const QUIET_START: Duration = Duration::from_millis(400);

/// The bar that is on the terminal, if one is.
static SHOWN: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// Writes lines without breaking the bar.
pub fn above_bar(write: impl FnOnce()) {
    let shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner).as_ref().and_then(WeakProgressBar::upgrade);
    match shown {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    on_terminal: bool,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("Rendering {bar:30} {pos}/{len} targets").expect("a constant");
        Self {
            bar: ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden()).with_style(style),
            started: Instant::now(),
            on_terminal: std::io::stderr().is_terminal() && std::env::var_os("CI").is_none(),
        }
    }
}

impl Progress for Bar {
    fn expect(&self, count: usize) {
        self.bar.inc_length(count as u64);
    }

    fn advance(&self) {
        if self.on_terminal && self.bar.is_hidden() && self.started.elapsed() > QUIET_START {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            *SHOWN.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.bar.downgrade());
        }
        self.bar.inc(1);
    }

    fn finish(&self) {
        self.bar.finish_and_clear();
    }
}
