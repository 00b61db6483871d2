//! Writing other people's text into prompts, messages and terminals.

/// Returns a Markdown fence that nothing in `text` can close.
pub fn fence(text: &str) -> String {
    "`".repeat(longest_backtick_run(text).max(2) + 1)
}

/// Returns the length of the longest run of backticks.
pub(crate) fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Spells out the characters that could drive a terminal or a CI runner, or reorder what is shown.
///
/// Tabs and line feeds stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let is_bidi_control = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if is_bidi_control || (c.is_control() && c != '\n' && c != '\t') {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    without_runner_commands(&shown, "\\u{5b}")
}

/// Replaces the `[` of each `##[command]` with `bracket`. CI runners obey such a command anywhere in a job's log.
pub fn without_runner_commands(text: &str, bracket: &str) -> String {
    text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}"))
}

/// Returns `text` on one line, and [`printable`].
pub fn inline(text: &str) -> String {
    printable(&one_line(text))
}

/// Returns the first line of an error, without the backtrace that candle and Qdrant's engine append.
pub fn first_line(error: impl std::fmt::Display) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

/// Collapses each run of white space into one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns the first `limit` characters of `text`, with an ellipsis if there were more.
pub fn abbreviate(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Returns a number with its noun, which gets an "s" in the plural: "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_outgrows_the_backticks_inside() {
        assert_eq!(fence("plain `code`"), "```");
        assert_eq!(fence("a\n````\nb"), "`````");
    }

    #[test]
    fn escape_codes_and_reordering_marks_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{202E}\tb\r\nc\r"), "a\\u{1b}[2J\\u{202e}\tb\nc\\u{d}");
    }

    #[test]
    fn a_runners_command_is_spelled_out() {
        assert_eq!(printable("x ##[stop-commands]a #[derive]"), "x ##\\u{5b}stop-commands]a #[derive]");
    }

    #[test]
    fn abbreviation_counts_characters() {
        assert_eq!(abbreviate("設定です", 2), "設定…");
        assert_eq!(abbreviate("設定", 2), "設定");
    }
}
