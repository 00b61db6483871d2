//! Converts the indentation that a model gave its rewrite to the file's unit and margin.

use crate::lines::{eq_trimmed, indent, indent_width, indents, is_blank};
use crate::origin::{MIN_EDIT_SIMILARITY, similarity};
use crate::style::Style;

/// The numbers of spaces that models write for a tab.
const USUAL_TAB_WIDTHS: [usize; 3] = [2, 4, 8];
const DEFAULT_TAB_WIDTH: usize = 4;

/// Returns `revised` with the model's own levels of indentation, in the file's unit and at the file's margin.
pub(crate) fn rescale(original: &[&str], revised: &[&str], style: &Style, is_about_layout: bool) -> Vec<String> {
    let model_width = model_level_width(original, revised, style, is_about_layout);
    let convert = |line: &str| match model_width {
        Some(width) => {
            let levels = indent(line).len() / width;
            style.unit.repeat(levels) + &line[levels * width..]
        }
        None => line.to_owned(),
    };
    let mut lines: Vec<_> = revised.iter().copied().map(convert).collect();
    restore_margin(original, &mut lines);
    lines
}

/// Returns the number of characters that the model wrote for one level, or `None` if its indentation is to stay.
fn model_level_width(original: &[&str], revised: &[&str], style: &Style, is_about_layout: bool) -> Option<usize> {
    if style.unit == "\t" {
        return (!has_tabs(revised)).then(|| tab_width(original, revised));
    }
    if is_about_layout || has_tabs(original) {
        return None;
    }
    if has_tabs(revised) {
        return Some(1);
    }
    let keeps_file_unit = revised.iter().any(|line| !indent(line).is_empty() && is_exact_copy(original, line));
    if keeps_file_unit { None } else { indent_width(revised) }
}

/// Puts back the indentation that all of `original` shares, if the model has stripped it from some or all `lines`.
fn restore_margin(original: &[&str], lines: &mut [String]) {
    let margin = indents(original).min_by_key(|indent| indent.len()).unwrap_or_default();
    let rest = lines.get(1..).unwrap_or_default();
    // A model that strips only its answer's first line leaves the others where they were.
    let rest_kept_margin =
        indents(rest).all(|indent| indent.starts_with(margin)) && rest.iter().any(|line| is_exact_copy(original, line));

    if !rest_kept_margin && indents(lines).any(str::is_empty) {
        for line in lines.iter_mut().filter(|line| !is_blank(line)) {
            line.insert_str(0, margin);
        }
    } else if let Some(first) = lines.first_mut().filter(|first| !first.is_empty() && indent(first).is_empty()) {
        let old_first = original.first().filter(|old_first| similarity(old_first, first) >= MIN_EDIT_SIMILARITY);
        first.insert_str(0, old_first.map_or(margin, |old_first| indent(old_first)));
    }
}

/// Returns the number of spaces that the model wrote for a tab, judging by the lines that it copied.
fn tab_width(original: &[&str], revised: &[&str]) -> usize {
    let margin = indents(original).map(str::len).min().unwrap_or(0);
    let stripped_tabs = if indents(revised).any(str::is_empty) { margin } else { 0 };
    let widths = original.iter().filter(|line| !is_blank(line)).filter_map(|line| {
        let copy = revised.iter().find(|copy| eq_trimmed(copy, line))?;
        indent(copy).len().checked_div(indent(line).len() - stripped_tabs)
    });
    let narrowest = widths.filter(|width| USUAL_TAB_WIDTHS.contains(width)).min();
    narrowest.or_else(|| indent_width(revised)).unwrap_or(DEFAULT_TAB_WIDTH)
}

fn has_tabs(lines: &[&str]) -> bool {
    indents(lines).any(|indent| indent.contains('\t'))
}

fn is_exact_copy(original: &[&str], line: &str) -> bool {
    !is_blank(line) && original.contains(&line)
}
