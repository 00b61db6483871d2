//! Results go to standard output, and everything else to standard error. Colour reaches only a terminal.

use std::io::{self, ErrorKind, Write};

use precedent_platform::terminal;

use crate::args::Format;
use crate::exit::Failure;

/// Writes a result in the form that was asked for.
pub(crate) fn result(
    format: Format,
    text: impl FnOnce() -> String,
    json: impl FnOnce() -> String,
) -> Result<(), Failure> {
    match format {
        Format::Text => styled(&text()),
        Format::Json => plain(&json()),
    }
}

/// Writes a result that has colour codes.
pub(crate) fn styled(result: &str) -> Result<(), Failure> {
    deliver(anstream::stdout(), result.as_bytes())
}

/// Writes a result byte for byte.
pub(crate) fn plain(result: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Failure> {
    deliver(io::stdout(), result.as_ref())
}

fn deliver(stream: impl Write, result: &[u8]) -> Result<(), Failure> {
    terminal::hide_bars();
    match write(stream, result) {
        // A reader such as `head` has seen enough. The exit status still tells how the command went.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// One line of progress or advice. The caller has made any outside text in it printable.
pub(crate) fn tell(line: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = terminal::above_bars(|| write(anstream::stderr(), format!("{line}\n").as_bytes()));
}

fn write(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}
