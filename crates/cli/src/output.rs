//! Prints results to standard output, and everything else to standard error. Colour reaches only a terminal.

use std::io::{self, ErrorKind, Write};

use precedent_platform::terminal;
use precedent_review::report;
use serde::Serialize;

use crate::args::Format;
use crate::exit::Failure;

/// Prints a result as `text` or as `json`, whichever `format` asks for.
pub(crate) fn print_result(format: Format, text: &str, json: impl Serialize) -> Result<(), Failure> {
    match format {
        Format::Text => print_styled(text),
        Format::Json => print_json(json),
    }
}

/// Prints a result as one JSON object, with `schema_version` added to its fields.
pub(crate) fn print_json(fields: impl Serialize) -> Result<(), Failure> {
    print_raw(report::versioned(fields))
}

/// Prints a result that may have colour codes. They are removed unless colour is wanted.
pub(crate) fn print_styled(result: &str) -> Result<(), Failure> {
    write_result(anstream::stdout(), result.as_bytes())
}

/// Prints a result byte for byte.
pub(crate) fn print_raw(result: impl AsRef<[u8]>) -> Result<(), Failure> {
    write_result(io::stdout(), result.as_ref())
}

/// Prints progress or advice to standard error. The caller must have made any outside text in it printable.
pub(crate) fn print_message(message: &str) {
    let line = format!("{message}\n");
    // If standard error is closed, there is nowhere left to report that.
    let _ = terminal::suspend_bars(|| write_and_flush(anstream::stderr(), line.as_bytes()));
}

/// Prints a message that may hold outside text to standard error, on one line and with escape codes spelled out.
pub(crate) fn print_escaped_message(message: &str) {
    print_message(&precedent_text::inline(message));
}

/// Prints each note to standard error, for a command whose result has no place for it.
pub(crate) fn print_notes(notes: &[String]) {
    for note in notes {
        print_escaped_message(&format!("note: {note}"));
    }
}

fn write_result(stream: impl Write, result: &[u8]) -> Result<(), Failure> {
    terminal::hide_bars();
    match write_and_flush(stream, result) {
        Ok(()) => Ok(()),
        // A reader such as `head` has seen enough. The exit status still tells how the command went.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(Failure::failed(format!("cannot write the result: {error}"))),
    }
}

fn write_and_flush(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}
