//! File names in headers: quoting, timestamps and prefixes.

/// Longer than any path that a file system takes, even with every byte escaped.
const MAX_HEADER_BYTES: usize = 40_000;

/// One side's name, from a `---` or `+++` line.
pub(crate) struct Label {
    pub(crate) name: String,
    /// The timestamp or revision says that the file does not exist on this side.
    pub(crate) dated_absent: bool,
}

impl Label {
    pub(crate) fn parse(text: &[u8]) -> Self {
        let (name, stamp) = unquote(text).unwrap_or_else(|| {
            let end = text.iter().position(|&byte| byte == b'\t').or_else(|| timestamp_start(text));
            let (name, stamp) = text.split_at(end.unwrap_or(text.len()));
            // Before a tab, even a final space is part of the name.
            (lossy(if stamp.starts_with(b"\t") { name } else { name.trim_ascii_end() }), stamp)
        });
        // `diff -N` dates a missing file at the epoch, in local time.
        let absent = ["1970-01-01 ", "1969-12-31 ", "Thu Jan  1 00:00:00 1970", "(nonexistent)"];
        Self { name, dated_absent: absent.iter().any(|start| stamp.trim_ascii().starts_with(start.as_bytes())) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.name == "/dev/null" || self.name.eq_ignore_ascii_case("nul")
    }
}

/// Finds " 2024-03-01 12:" where an editor turned the tab before it into spaces.
fn timestamp_start(text: &[u8]) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:";
    let fits = |(byte, shape): (&u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))
}

/// A name that fills the rest of its line, as after `rename from`.
pub(crate) fn whole(text: &[u8]) -> String {
    unquote(text).map_or_else(|| lossy(text), |(name, _)| name)
}

/// Splits two names that `separator` joins, although either may contain it.
pub(crate) fn pair(text: &[u8], separator: &str) -> Option<(String, String)> {
    if text.len() > MAX_HEADER_BYTES {
        return None;
    }
    if let Some((old, rest)) = unquote(text) {
        return Some((old, whole(rest.strip_prefix(separator.as_bytes())?)));
    }
    // Both name the same file unless it was renamed, so the right cut has equal names beside it, or is near the middle.
    let text = lossy(text);
    let cuts = text.match_indices(separator).map(|(at, _)| (&text[..at], &text[at + separator.len()..]));
    let (old, new) = cuts.min_by_key(|(old, new)| {
        let same_name = new.rsplit_once('/').is_some_and(|(_, name)| old.ends_with(name));
        (!new.starts_with('"'), !same_name && old != new, old.len().abs_diff(new.len()))
    })?;
    Some((old.to_owned(), whole(new.as_bytes())))
}

/// The path of a file that is called `old` and `new` on the two sides, without whatever prefixes the tool added.
pub(crate) fn without_prefixes(old: &str, new: &str) -> String {
    // On Windows, diff joins folders with backslashes.
    let windows = old != new && !new.contains('/');
    let separator = if windows { '\\' } else { '/' };
    let mut shared: Vec<&str> =
        old.rsplit(separator).zip(new.rsplit(separator)).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    shared.reverse();
    let path = match (shared.is_empty(), old.starts_with("a/")) {
        (false, _) => shared.join("/"),
        (true, true) => new.strip_prefix("b/").unwrap_or(new).to_owned(),
        (true, false) => new.to_owned(),
    };
    path.trim_start_matches("./").to_owned()
}

/// Reads a C-quoted name, and returns it with what follows.
fn unquote(text: &[u8]) -> Option<(String, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, after) = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some((lossy(&name), after)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', letter, after @ ..] => {
                let control = b"abtnvfr".iter().position(|known| known == letter);
                (control.map_or(*letter, |index| 7 + index as u8), after)
            }
            [byte, after @ ..] => (*byte, after),
        };
        name.push(byte);
        rest = after;
    }
}

pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
