//! The log on standard error: signs of life, and with `--verbose` the pipeline's account of itself.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Sends each line the way of all other messages, so that a file's name cannot become a workflow command.
struct Log;

impl Write for Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        super::progress::above_bar(|| String::from_utf8_lossy(event).lines().for_each(crate::forge::say));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(is_verbose: bool) {
    // The libraries' own events could show a token.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), if is_verbose { Level::DEBUG } else { Level::INFO });
    let lines =
        tracing_subscriber::fmt::layer().without_time().with_level(false).with_target(false).with_writer(|| Log);
    tracing_subscriber::registry().with(lines).with(own).init();
}
