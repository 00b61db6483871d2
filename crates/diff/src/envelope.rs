//! Undoes what saving, colouring, mailing and quoting do to a diff.

use std::borrow::Cow;

use mailparse::ParsedMail;

use crate::Error;

/// Returns the diff as its tool wrote it, except for CRLF, which only the parser can tell from a file's own.
pub(crate) fn open(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if let Some(kind) = precedent_text::archive_kind(bytes) {
        return Err(Error::NotADiff(format!("it is compressed with {kind}; unpack it first")));
    }
    let mut text = precedent_text::to_ascii_compatible(bytes);
    if is_html(&text) {
        let cause = "it is an HTML page, perhaps a sign-in page; check the URL and the credentials used to fetch it";
        return Err(Error::NotADiff(cause.to_owned()));
    }
    for undo in [carriage_returns_only, mail_encoding, colour] {
        if let Some(undone) = undo(&text) {
            text = Cow::Owned(undone);
        }
    }
    Ok(text)
}

/// Removes the indentation or `>` quoting of a diff that was pasted into a message.
pub(crate) fn unquote(text: &[u8]) -> Option<Vec<u8>> {
    let margin = lines(text).find_map(|line| {
        let (margin, rest) = line.split_at(line.iter().take_while(|byte| b"> \t".contains(byte)).count());
        (!margin.is_empty() && (rest.starts_with(b"diff --git ") || rest.starts_with(b"--- "))).then_some(margin)
    })?;
    let unquoted = lines(text).flat_map(|line| {
        line.strip_prefix(margin).or_else(|| line.strip_prefix(margin.trim_ascii_end())).unwrap_or(line)
    });
    let unquoted: Vec<u8> = unquoted.copied().collect();
    // Files behind another margin, as in `git log --graph`, would be lost without a word.
    let hides_a_file = |line: &[u8]| {
        let (margin, rest) = line.split_at(line.iter().take_while(|byte| b"|> ".contains(byte)).count());
        matches!(margin, [b'|' | b'>', ..]) && rest.starts_with(b"diff --git ")
    };
    let is_whole = !lines(&unquoted).any(hides_a_file);
    is_whole.then_some(unquoted)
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

fn carriage_returns_only(text: &[u8]) -> Option<Vec<u8>> {
    (!text.contains(&b'\n')).then(|| text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect())
}

/// Strips colour codes, but only if a line starts with one. In a plain diff they are the changed file's own.
fn colour(text: &[u8]) -> Option<Vec<u8>> {
    let first_hunk = lines(text).position(|line| line.starts_with(b"@@")).unwrap_or(usize::MAX);
    lines(text).take(first_hunk).find(|line| line.starts_with(b"\x1b["))?;
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text;
    while let [byte, after @ ..] = rest {
        if let Some(code) = rest.strip_prefix(b"\x1b[") {
            let parameters = code.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
            if let [b'm' | b'K', after_code @ ..] = &code[parameters..] {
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
fn mail_encoding(text: &[u8]) -> Option<Vec<u8>> {
    let header_name = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    let is_mail = text.starts_with(b"From ") || (header_name > 0 && text.get(header_name) == Some(&b':'));
    if !is_mail || !lines(text).any(announces_encoding) {
        return None;
    }
    let mut messages = vec![Vec::new()];
    for line in lines(text) {
        // A mailbox's separator ends in a year; a sentence that starts with "From" rarely does.
        if line.starts_with(b"From ") && line.trim_ascii_end().last().is_some_and(u8::is_ascii_digit) {
            messages.push(Vec::new());
        } else {
            messages.last_mut()?.extend(line);
        }
    }
    let mut decoded = Vec::with_capacity(text.len());
    for message in &messages {
        for part in mailparse::parse_mail(message).ok()?.parts() {
            if part.subparts.is_empty() && part.ctype.mimetype != "text/html" {
                decoded.extend(part_text(part)?);
                decoded.push(b'\n');
            }
        }
    }
    Some(decoded)
}

fn announces_encoding(line: &[u8]) -> bool {
    let encoded = ["quoted-printable", "base64"].iter().any(|encoding| {
        starts_ignoring_case(line, "content-transfer-encoding:")
            && starts_ignoring_case(line[26..].trim_ascii(), encoding)
    });
    encoded || (starts_ignoring_case(line, "content-type:") && line.windows(6).any(|word| word == b"flowed"))
}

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
