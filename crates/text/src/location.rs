//! Reading a location in a file, as people write it.

use std::ops::RangeInclusive;

/// Parses `FILE:LINE` or `FILE:START-END`. The name may hold colons, and the numbers are not checked.
pub fn file_and_lines(text: &str) -> Option<(&str, RangeInclusive<u32>)> {
    let (file, lines) = text.rsplit_once(':')?;
    let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
    Some((file, start.parse().ok()?..=end.parse().ok()?))
}
