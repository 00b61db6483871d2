//! Checks that the lines which a model quotes as evidence are really there.
//!
//! White space does not count, and a line's number may be a little off. What is then reported are the file's own lines.

use std::ops::RangeInclusive;

use precedent_domain::Citation;
use precedent_text::one_line;

/// The most lines by which a quote may be away from where it is said to be.
const MAX_DISTANCE: u32 = 30;
const MAX_QUOTED_LINES: usize = 30;
/// The fewest letters and digits in a quote. A brace alone is near any line.
const MIN_QUOTED_CHARS: usize = 3;

/// Returns the numbers of the lines in which [`locate_quote`] looks.
pub fn lines_to_search(quote: &Citation) -> RangeInclusive<u32> {
    let length = quote.code.lines().take(MAX_QUOTED_LINES).count() as u32;
    quote.line.saturating_sub(MAX_DISTANCE).max(1)..=quote.line.saturating_add(MAX_DISTANCE + length)
}

/// Returns `quote` with the numbers and the text that its lines have among a file's numbered `lines`, if they are there.
pub fn locate_quote(quote: &Citation, lines: &[(u32, &str)]) -> Option<Citation> {
    let quoted: Vec<_> = quote.code.lines().map(one_line).filter(|line| !line.is_empty()).collect();
    let substance = quote.code.chars().filter(|char| char.is_alphanumeric()).count();
    if substance < MIN_QUOTED_CHARS || quoted.len() > MAX_QUOTED_LINES {
        return None;
    }
    let searched = lines_to_search(quote);
    let nearby = lines.iter().filter(|(number, text)| searched.contains(number) && !text.trim().is_empty());
    let nearby: Vec<_> = nearby.map(|&(number, text)| (number, one_line(text))).collect();
    let is_match = |run: &&[(u32, String)]| {
        run.iter().zip(&quoted).all(|((_, line), quoted)| line.contains(quoted) || *line == without_gutter(quoted))
    };
    let run = nearby.windows(quoted.len()).filter(is_match).min_by_key(|run| run[0].0.abs_diff(quote.line))?;

    let line = run[0].0;
    let end_line = run[run.len() - 1].0;
    let code: Vec<_> =
        lines.iter().filter(|(number, _)| (line..=end_line).contains(number)).map(|line| line.1).collect();
    Some(Citation { line, end_line, code: code.join("\n"), ..quote.clone() })
}

/// Returns a quoted line without the number and the marker that a tool or a diff has shown before it.
fn without_gutter(quoted: &str) -> &str {
    let after_number = quoted.trim_start_matches(|char: char| char.is_ascii_digit()).trim_start();
    after_number.strip_prefix([':', '+', '-']).unwrap_or(after_number).trim_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINES: [(u32, &str); 5] =
        [(40, "\tif (ready) {"), (41, ""), (42, "\t\tfree(buffer);"), (43, "\t}"), (44, "\tfree(buffer);")];

    fn locate(line: u32, code: &str) -> Option<(u32, u32, String)> {
        let found = locate_quote(&Citation { line, code: code.into(), ..Citation::default() }, &LINES)?;
        Some((found.line, found.end_line, found.code))
    }

    #[test]
    fn a_quote_gets_the_nearest_lines_that_have_it() {
        assert_eq!(locate(50, "free(buffer)"), Some((44, 44, "\tfree(buffer);".into())));
        assert_eq!(locate(42, "42: free(buffer);"), Some((42, 42, "\t\tfree(buffer);".into())));
        let block = "\tif (ready) {\n\n\t\tfree(buffer);";
        assert_eq!(locate(38, "if (ready)  {\n  free(buffer);"), Some((40, 42, block.into())));
    }

    #[test]
    fn an_invented_empty_or_distant_quote_is_not_found() {
        for (line, code) in [(42, "free(other);"), (42, ""), (43, "}"), (400, "free(buffer);"), (40, "if (ready) {\n}")]
        {
            assert_eq!(locate(line, code), None, "{code}");
        }
    }
}
