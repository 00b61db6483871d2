//! Gathers the text that describes the bug, from `--problem` and from the failing test.

use std::path::Path;

use anstream::adapter::strip_str;
use precedent_text::{decode_text, inline};

use super::printing::last_lines;
use crate::exit::Failure;
use crate::repair::TestRunner;
use crate::{input, output};

const MAX_PROBLEM_BYTES: usize = 16 << 20;
/// The bytes that are used from the start of a long text, where a log says what ran.
const HEAD_BYTES: usize = 32 << 10;
/// The bytes that are used from the end of a long text, where a log says what went wrong.
const TAIL_BYTES: usize = 96 << 10;

/// Reads a bug report or a log, which may be gzipped, as plain text with line feeds and without colour codes.
pub(super) async fn read(path: &Path) -> Result<String, Failure> {
    let unusable = |cause: &str| Failure::usage(format!("{} {cause}", input::display_name(path)));
    let too_large = || unusable("is over the limit of 16 MiB");
    let bytes = input::read(path, MAX_PROBLEM_BYTES).await?.ok_or_else(too_large)?;
    let bytes = precedent_text::unpack(&bytes, MAX_PROBLEM_BYTES)
        .map_err(|cause| unusable(&format!("cannot be unpacked: {cause}")))?;
    if bytes.len() > MAX_PROBLEM_BYTES {
        return Err(too_large());
    }
    let decoded = decode_text(&bytes);
    let text = decoded.text.replace("\r\n", "\n").replace('\r', "\n");
    let plain_text = strip_str(text.replace('\0', "").trim()).to_string();
    if plain_text.is_empty() || looks_binary(&text) {
        return Err(unusable("holds no text"));
    }
    if decoded.had_invalid_bytes {
        input::note_invalid_bytes(path);
    }
    Ok(keep_head_and_tail(plain_text))
}

/// Checks that the test fails before any patch, and returns its output as an addition to the problem.
pub(super) async fn from_failing_test(test_runner: &TestRunner<'_>) -> Result<String, Failure> {
    output::print_message("Checking that the test fails");
    let run = test_runner.run(&[]).await?;
    let Some(test_output) = run.failure_output else {
        return Err(Failure::usage("the test passes without a patch, so it could not tell a good one"));
    };
    if run.could_not_start {
        let cause = inline(&test_output);
        return Err(Failure::usage(format!("the test cannot run in a copy without ignored files and .git: {cause}")));
    }
    output::print_escaped_message(&format!("It fails: {}", last_lines(&test_output)));
    Ok(format!("\n\nA test fails:\n{}", strip_str(&test_output)))
}

/// Tells a program or a picture, which has many NUL characters, from a log, which may have a stray one.
fn looks_binary(text: &str) -> bool {
    text.matches('\0').count() > 2 + text.len() / 1000
}

fn keep_head_and_tail(text: String) -> String {
    let head_end = text.floor_char_boundary(HEAD_BYTES);
    let tail_start = text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES));
    if head_end < tail_start { format!("{}\n...\n{}", &text[..head_end], &text[tail_start..]) } else { text }
}
