//! Standard error, shared by logs and progress bars.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{MultiProgress, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A progress bar, drawn only on a terminal and cleared when dropped. `template` is in indicatif's syntax.
pub fn progress_bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = BARS.add(ProgressBar::new(length).with_style(style.progress_chars("=> ")));
    // Otherwise nothing would be drawn before the first step is done.
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// Runs `write` with the bars out of the way.
pub fn above_bars<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// Takes every bar off the screen for good.
pub fn hide_bars() {
    // A terminal that cannot be cleared has no bars on it.
    let _ = BARS.clear();
    BARS.set_draw_target(indicatif::ProgressDrawTarget::hidden());
}

pub(crate) struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        above_bars(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
