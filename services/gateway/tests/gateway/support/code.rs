//! The one Go file that every pull request changes.

pub(crate) const PATH: &str = "read.go";

/// A line in which the scripted model finds no fault.
pub(crate) const CLEAN: &str = "\tc()";
/// Two lines that drop an error, which the scripted model reports.
pub(crate) const FIRST_FAULT: &str = "\tfile, _ := os.Open(first)";
pub(crate) const SECOND_FAULT: &str = "\tfile, _ := os.Open(second)";
/// [`FIRST_FAULT`] as the scripted refiner mends it.
pub(crate) const FIRST_FIX: &str = "\tfile, err := os.Open(first)";

/// The numbers of the lines on which [`file`] puts its two arguments.
pub(crate) const FIRST_LINE: u32 = 5;
pub(crate) const SECOND_LINE: u32 = 15;

/// Returns a file with one function around each line. The functions lie far enough apart to be separate hunks.
pub(crate) fn file(first: &str, second: &str) -> String {
    let function = |name, line| format!("\nfunc {name}() {{\n\ta()\n{line}\n\tb()\n}}\n\n// 1\n// 2\n// 3\n");
    format!("package a\n{}{}", function("one", first), function("two", second))
}
