//! Chooses the environment variables that a test gets, since it runs a model's code.

/// The variables that describe the user and say where tools are. None of them holds a credential.
const ALWAYS_ALLOWED: [&str; 28] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "CI",
    "XDG_CACHE_HOME",
    "LD_LIBRARY_PATH",
    "CC",
    "CXX",
    "CGO_ENABLED",
    "GOROOT",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "JAVA_HOME",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_ROOT",
    "PYENV_VERSION",
];
/// The variables that would give the code our tokens, or give git a way back to the user's repository.
const NEVER_PASSED: [&str; 5] = ["PRECEDENT_*", "HF_TOKEN", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// The variables that a test gets. A name that ends in `*` stands for all that start so.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Environment<'a> {
    /// The test gets all but Precedent's own.
    Inherited,
    /// The test gets those that say where tools are, and these.
    Allowed(&'a [String]),
}

impl Environment<'_> {
    pub(super) fn passes(self, variable: &str) -> bool {
        let matches = |name: &str| name.strip_suffix('*').map_or(name == variable, |start| variable.starts_with(start));
        let is_allowed = match self {
            Self::Inherited => true,
            Self::Allowed(names) => names.iter().map(String::as_str).chain(ALWAYS_ALLOWED).any(matches),
        };
        is_allowed && !NEVER_PASSED.into_iter().any(matches)
    }
}
