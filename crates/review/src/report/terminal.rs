//! The colours of the reports for a terminal.

use anstyle::{AnsiColor, Style};
use precedent_text::inline;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Returns `label: text`, with the label in `style` and the text escaped onto one line.
pub(super) fn labelled(style: Style, label: &str, text: &str) -> String {
    format!("{} {}", paint(style, &format!("{label}:")), inline(text))
}

/// Wraps `text` in the escape codes of `style`.
pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
