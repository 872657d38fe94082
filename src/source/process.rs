//! Runs other programs, never for longer than a stated time.

use std::io::{Read, Seek, Write};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::termination;

/// How often the size of the output, and a request to terminate, are looked at.
const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run {program}: {cause}")]
    Start { program: String, cause: String },
    #[error("{program} gave no answer in {seconds} s")]
    TimedOut { program: String, seconds: u64 },
    #[error("output size limit: {program} printed more than {mebibytes} MiB")]
    TooLong { program: String, mebibytes: u64 },
}

/// Runs `command` to its end with `input` on standard input. A failing exit status is no error here.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Output, ProcessError> {
    run_limited(command, input, timeout, u64::MAX)
}

/// For a program that needs no terminal. Stopping it also stops what it started, as a wrapper script starts helm.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// As [`run`], but stops a program that prints more than `mebibytes`.
pub fn run_limited(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
    mebibytes: u64,
) -> Result<Output, ProcessError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match capture(command, input, timeout, mebibytes.saturating_mul(1 << 20)) {
        Ok(End::Exited(output)) => Ok(output),
        Ok(End::TimedOut) => Err(ProcessError::TimedOut { program, seconds: timeout.as_secs() }),
        Ok(End::TooLong) => Err(ProcessError::TooLong { program, mebibytes }),
        Err(cause) => Err(ProcessError::Start { program, cause: cause.to_string() }),
    }
}

enum End {
    Exited(Output),
    TimedOut,
    TooLong,
}

/// Nameless files stand in for pipes, which a grandchild could hold open past the time-out.
fn capture(command: &mut Command, input: &[u8], timeout: Duration, max_bytes: u64) -> std::io::Result<End> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let postponed = termination::postpone();
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        let status = child.wait_timeout(GLANCE)?;
        if termination::is_requested() {
            if status.is_none() {
                stop(&mut child)?;
            }
            termination::give_way(postponed);
        }
        let end = match status {
            _ if stdout.metadata()?.len() + stderr.metadata()?.len() > max_bytes => End::TooLong,
            Some(status) => break status,
            None if started.elapsed() >= timeout => End::TimedOut,
            None => continue,
        };
        if status.is_none() {
            stop(&mut child)?;
        }
        return Ok(end);
    };
    let read_back = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(End::Exited(Output { status, stdout: read_back(stdout)?, stderr: read_back(stderr)? }))
}

/// `child` has not been waited for, so no other process can have its id.
fn stop(child: &mut Child) -> std::io::Result<()> {
    // There is such a group only for a program that was started in its own.
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    child.kill()?;
    child.wait().map(drop)
}
