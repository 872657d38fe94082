//! Runs other programs, never for longer than a stated time.

use std::io::{Read, Seek, Write};
use std::process::{Command, Output};
use std::time::Duration;

use wait_timeout::ChildExt;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run {program}: {cause}")]
    Start { program: String, cause: String },
    #[error("{program} gave no answer in {seconds} s")]
    TimedOut { program: String, seconds: u64 },
}

/// Runs `command` to its end with `input` on standard input. A failing exit status is no error here.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Output, ProcessError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match capture(command, input, timeout) {
        Ok(Some(output)) => Ok(output),
        Ok(None) => Err(ProcessError::TimedOut { program, seconds: timeout.as_secs() }),
        Err(cause) => Err(ProcessError::Start { program, cause: cause.to_string() }),
    }
}

/// Nameless files stand in for pipes, which a grandchild could hold open past the time-out.
fn capture(command: &mut Command, input: &[u8], timeout: Duration) -> std::io::Result<Option<Output>> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        return Ok(None);
    };
    let read_back = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(Some(Output { status, stdout: read_back(stdout)?, stderr: read_back(stderr)? }))
}
