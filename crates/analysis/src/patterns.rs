//! Regular expressions that are compiled on first use.

/// Declares each pattern from the literals that follow its name.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $($part:literal)+;)*) => {$(
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("the pattern is valid"));
    )*};
}

pub(crate) use patterns;
