//! Undoing what saving, colouring, mailing and quoting do to a diff.

use std::borrow::Cow;

use mailparse::ParsedMail;

use crate::error::Error;

const ESCAPE_SEQUENCE_START: &[u8] = b"\x1b[";
const TRANSFER_ENCODING_HEADER: &str = "content-transfer-encoding:";

/// Returns the diff as its tool wrote it, except for CRLF, which only the parser can tell from a file's own.
pub(crate) fn open(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if let Some(kind) = precedent_text::archive_kind(bytes) {
        return Err(Error::NotADiff(format!("it is compressed with {kind}; unpack it first")));
    }
    let is_utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    if is_utf16 && lines(bytes).any(|line| line.starts_with(b"@@ -")) {
        return Err(Error::MixedEncodings);
    }
    let mut text = precedent_text::to_ascii_compatible(bytes);
    if is_html(&text) {
        let cause = "it is an HTML page, perhaps a sign-in page; check the URL and the credentials used to fetch it";
        return Err(Error::NotADiff(cause.to_owned()));
    }
    // Each step returns `None` if it has nothing to undo.
    for undo in [convert_cr_line_endings, decode_mail, strip_colour] {
        if let Some(undone) = undo(&text) {
            text = Cow::Owned(undone);
        }
    }
    Ok(text)
}

/// Removes the indentation or `>` quoting of a diff that was pasted into a message.
pub(crate) fn unquote(text: &[u8]) -> Option<Vec<u8>> {
    let margin = lines(text).find_map(|line| {
        let (margin, rest) = split_margin(line, b"> \t");
        let starts_file = rest.starts_with(b"diff --git ") || rest.starts_with(b"--- ");
        (starts_file && !margin.is_empty()).then_some(margin)
    })?;
    let unquoted = lines(text).flat_map(|line| {
        line.strip_prefix(margin).or_else(|| line.strip_prefix(margin.trim_ascii_end())).unwrap_or(line)
    });
    let unquoted: Vec<u8> = unquoted.copied().collect();
    // Files behind another margin, as in `git log --graph`, would be lost without a word.
    let hides_a_file = |line: &[u8]| {
        let (margin, rest) = split_margin(line, b"|> ");
        matches!(margin, [b'|' | b'>', ..]) && rest.starts_with(b"diff --git ")
    };
    let is_complete = !lines(&unquoted).any(hides_a_file);
    is_complete.then_some(unquoted)
}

/// Splits `line` after its leading run of `margin_bytes`.
fn split_margin<'a>(line: &'a [u8], margin_bytes: &[u8]) -> (&'a [u8], &'a [u8]) {
    line.split_at(line.iter().take_while(|byte| margin_bytes.contains(byte)).count())
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn starts_ignoring_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn is_html(text: &[u8]) -> bool {
    let start = text.trim_ascii_start();
    ["<!doctype", "<html", "<head", "<body", "<?xml"].iter().any(|tag| starts_ignoring_case(start, tag))
}

/// Turns carriage returns into line feeds, if the text has no line feed at all.
fn convert_cr_line_endings(text: &[u8]) -> Option<Vec<u8>> {
    if text.contains(&b'\n') {
        return None;
    }
    Some(text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect())
}

/// Strips colour codes, but only if a line above the first hunk starts with one. In a plain diff they are the changed
/// file's own.
fn strip_colour(text: &[u8]) -> Option<Vec<u8>> {
    let first_hunk = lines(text).position(|line| line.starts_with(b"@@")).unwrap_or(usize::MAX);
    if !lines(text).take(first_hunk).any(|line| line.starts_with(ESCAPE_SEQUENCE_START)) {
        return None;
    }
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text;
    while let [byte, after @ ..] = rest {
        if let Some(code) = rest.strip_prefix(ESCAPE_SEQUENCE_START) {
            let parameters_length = code.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
            if let [b'm' | b'K', after_code @ ..] = &code[parameters_length..] {
                rest = after_code;
                continue;
            }
        }
        plain.push(*byte);
        rest = after;
    }
    Some(plain)
}

/// Decodes a message, or each message of a mailbox, if any has a transfer encoding or flowed text.
fn decode_mail(text: &[u8]) -> Option<Vec<u8>> {
    let header_name_length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    let is_mail = text.starts_with(b"From ") || (header_name_length > 0 && text.get(header_name_length) == Some(&b':'));
    if !is_mail || !lines(text).any(announces_encoding) {
        return None;
    }
    let mut decoded = Vec::with_capacity(text.len());
    for message in &split_mailbox(text) {
        for part in mailparse::parse_mail(message).ok()?.parts() {
            if part.subparts.is_empty() && part.ctype.mimetype != "text/html" {
                decoded.extend(part_text(part)?);
                decoded.push(b'\n');
            }
        }
    }
    Some(decoded)
}

fn split_mailbox(text: &[u8]) -> Vec<Vec<u8>> {
    let mut messages = Vec::new();
    let mut message = Vec::new();
    for line in lines(text) {
        // A mailbox's separator ends in a year; a sentence that starts with "From" rarely does.
        if line.starts_with(b"From ") && line.trim_ascii_end().last().is_some_and(u8::is_ascii_digit) {
            messages.push(std::mem::take(&mut message));
        } else {
            message.extend(line);
        }
    }
    messages.push(message);
    messages
}

/// Returns whether `line` is a mail header that says that the body must be decoded.
fn announces_encoding(line: &[u8]) -> bool {
    if starts_ignoring_case(line, TRANSFER_ENCODING_HEADER) {
        let value = line[TRANSFER_ENCODING_HEADER.len()..].trim_ascii();
        return ["quoted-printable", "base64"].iter().any(|encoding| starts_ignoring_case(value, encoding));
    }
    starts_ignoring_case(line, "content-type:") && line.windows("flowed".len()).any(|word| word == b"flowed")
}

/// Returns the decoded body of one part of a message, with flowed lines joined.
fn part_text(part: &ParsedMail<'_>) -> Option<Vec<u8>> {
    let body = part.get_body_raw().ok()?;
    if part.ctype.params.get("format").is_none_or(|format| format != "flowed") {
        return Some(body);
    }
    // RFC 3676: a leading space is padding, and a trailing one joins the next line.
    let mut joined = Vec::with_capacity(body.len());
    for line in body.split(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let line = line.strip_prefix(b" ").unwrap_or(line);
        joined.extend(line);
        if !line.ends_with(b" ") || line == b" " || line == b"-- " {
            joined.push(b'\n');
        }
    }
    Some(joined)
}
