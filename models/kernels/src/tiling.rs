//! Cuts the rows of a batch into tiles whose accumulators fit in registers.

use std::ops::Range;

/// Calls a function whose first generic argument is a number of rows, given that number at run time. With a constant
/// row count, the function's accumulators can stay in registers.
macro_rules! with_row_count {
    ($rows:expr, $function:ident $(::<$element:ty>)? ($($argument:expr),*)) => {
        match $rows {
            1 => $function::<1 $(, $element)?>($($argument),*),
            2 => $function::<2 $(, $element)?>($($argument),*),
            3 => $function::<3 $(, $element)?>($($argument),*),
            4 => $function::<4 $(, $element)?>($($argument),*),
            5 => $function::<5 $(, $element)?>($($argument),*),
            6 => $function::<6 $(, $element)?>($($argument),*),
            _ => unreachable!("a tile has at most `TILE_ROWS` rows"),
        }
    };
}
pub(crate) use with_row_count;

/// Splits `rows` into the fewest ranges of at most `max_rows` rows, whose lengths differ by at most one.
pub(crate) fn split_evenly(rows: Range<usize>, max_rows: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let start = rows.start;
    let length = rows.len();
    let count = length.div_ceil(max_rows);
    (0..count).map(move |index| start + index * length / count..start + (index + 1) * length / count)
}
