//! Standard error, which log lines and progress bars share without overwriting each other.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{MultiProgress, ProgressStyle};

pub use crate::compat::terminal::*;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Adds a progress bar, which is drawn only on a terminal and is cleared when it is dropped.
///
/// `template` is in indicatif's syntax.
pub fn progress_bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = BARS.add(ProgressBar::new(length).with_style(style.progress_chars("=> ")));
    // A bar that did not tick by itself would not be drawn before its first step is done.
    bar.enable_steady_tick(REDRAW_INTERVAL);
    bar
}

/// Takes the bars off the screen while `write` runs, and draws them again below its output.
pub fn suspend_bars<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// Takes every bar off the screen for good.
pub fn hide_bars() {
    // A terminal that cannot be cleared has no bars on it.
    let _ = BARS.clear();
    BARS.set_draw_target(indicatif::ProgressDrawTarget::hidden());
}

/// A writer to standard error whose output appears above the progress bars.
pub(crate) struct StderrAboveBars;

impl Write for StderrAboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        suspend_bars(|| io::stderr().write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
