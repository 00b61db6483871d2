//! Reading the file names in headers, with their quoting, timestamps and prefixes.

/// The length of the longest pair of names that is read. No file system takes such paths, even with every byte escaped.
const MAX_PAIR_BYTES: usize = 40_000;

/// The starts of the timestamps that mark a file as absent. `diff -N` dates a missing file at the epoch, in local time.
const ABSENT_STAMPS: [&str; 4] = ["1970-01-01 ", "1969-12-31 ", "Thu Jan  1 00:00:00 1970", "(nonexistent)"];

/// One side's name, from a `---` or `+++` line.
pub(crate) struct Label {
    pub(crate) name: String,
    /// Whether the timestamp or revision says that the file does not exist on this side.
    pub(crate) is_stamped_absent: bool,
}

impl Label {
    pub(crate) fn parse(text: &[u8]) -> Self {
        let (name, stamp) = split_quoted(text).unwrap_or_else(|| split_unquoted(text));
        let is_stamped_absent = ABSENT_STAMPS.iter().any(|start| stamp.trim_ascii().starts_with(start.as_bytes()));
        Self { name, is_stamped_absent }
    }

    /// Returns whether the name is that of the null device, on Unix or on Windows.
    pub(crate) fn is_null(&self) -> bool {
        self.name == "/dev/null" || self.name.eq_ignore_ascii_case("nul")
    }
}

/// Parses a name that fills the rest of its line, as after `rename from`.
pub(crate) fn parse_one(text: &[u8]) -> String {
    split_quoted(text).map_or_else(|| lossy_string(text), |(name, _)| name)
}

/// Parses an old and a new name that `separator` joins, although either may contain it.
pub(crate) fn parse_pair(text: &[u8], separator: &str) -> Option<(String, String)> {
    if text.len() > MAX_PAIR_BYTES {
        return None;
    }
    if let Some((old, rest)) = split_quoted(text) {
        return Some((old, parse_one(rest.strip_prefix(separator.as_bytes())?)));
    }
    let text = lossy_string(text);
    let splits = text.match_indices(separator).map(|(offset, _)| (&text[..offset], &text[offset + separator.len()..]));
    // Both name the same file unless it was renamed. So the best split is before a quoted name, or else between equal
    // names, or else nearest to the middle.
    let (old, new) = splits.min_by_key(|&(old, new)| {
        let is_quoted = new.starts_with('"');
        let is_same_name = old == new || new.rsplit_once('/').is_some_and(|(_, name)| old.ends_with(name));
        (!is_quoted, !is_same_name, old.len().abs_diff(new.len()))
    })?;
    Some((old.to_owned(), parse_one(new.as_bytes())))
}

/// Returns the path of a file that is called `old` and `new` on the two sides, without the prefixes that the tool
/// added.
pub(crate) fn without_prefixes(old: &str, new: &str) -> String {
    // On Windows, diff joins folders with backslashes.
    let is_windows = old != new && !new.contains('/');
    let separator = if is_windows { '\\' } else { '/' };
    let parts_from_end = old.rsplit(separator).zip(new.rsplit(separator));
    let mut shared_parts: Vec<_> = parts_from_end.map_while(|(old, new)| (old == new).then_some(new)).collect();
    shared_parts.reverse();
    let path = if !shared_parts.is_empty() {
        shared_parts.join("/")
    } else if old.starts_with("a/") {
        new.strip_prefix("b/").unwrap_or(new).to_owned()
    } else {
        new.to_owned()
    };
    path.trim_start_matches("./").to_owned()
}

/// Returns `bytes` as a string, with U+FFFD for whatever is not UTF-8.
pub(crate) fn lossy_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Splits a label into its name and the timestamp after it.
fn split_unquoted(text: &[u8]) -> (String, &[u8]) {
    let name_end = text.iter().position(|&byte| byte == b'\t').or_else(|| timestamp_start(text));
    let (name, stamp) = text.split_at(name_end.unwrap_or(text.len()));
    // Before a tab, even a final space is part of the name.
    let name = if stamp.starts_with(b"\t") { name } else { name.trim_ascii_end() };
    (lossy_string(name), stamp)
}

/// Finds a timestamp such as " 2024-03-01 12:", where an editor turned the tab before it into spaces.
fn timestamp_start(text: &[u8]) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:";
    let fits = |(byte, shape): (&u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))
}

/// Reads a name that is quoted as in C, and returns it with what follows.
fn split_quoted(text: &[u8]) -> Option<(String, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, after) = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some((lossy_string(&name), after)),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), after)
            }
            [b'\\', letter, after @ ..] => (unescape(*letter), after),
            [byte, after @ ..] => (*byte, after),
        };
        name.push(byte);
        rest = after;
    }
}

/// Returns the byte that `letter` stands for after a backslash.
fn unescape(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0B,
        b'f' => 0x0C,
        b'r' => b'\r',
        other => other,
    }
}
