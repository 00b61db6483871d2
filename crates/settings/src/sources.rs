//! The places that settings are read from, and the order in which they override each other.
//!
//! From the weakest to the strongest, they are:
//!
//! 1. the defaults;
//! 2. the variables of the Hugging Face hub's own clients;
//! 3. the TOML file;
//! 4. the `PRECEDENT_` variables, in which `generation.url` is `PRECEDENT_GENERATION__URL`;
//! 5. the flags.

use std::path::PathBuf;

use precedent_text::printable;

use crate::error::Error;
use crate::file::read_toml_with_warnings;
use crate::folders::user_folders;
use crate::sections::Settings;
use crate::tree::{SettingsTree, flatten};

const VARIABLE_PREFIX: &str = "PRECEDENT_";

/// The variables of the hub's own clients, which a machine behind a mirror already has, and the key that each sets.
const HUB_VARIABLES: [(&str, &str); 3] =
    [("HF_ENDPOINT", "models.hub_url"), ("HF_TOKEN", "models.hub_token"), ("HF_HUB_OFFLINE", "models.offline")];

/// Everything that settings are read from. The default has no sources, and so loads the default settings.
#[derive(Debug, Default)]
pub struct Sources {
    /// The path of the TOML file.
    pub file: Option<PathBuf>,
    /// The name and value of each environment variable.
    pub environment: Vec<(String, String)>,
    /// The dotted key and the value of each setting that a command-line flag gave.
    pub flags: Vec<(&'static str, String)>,
}

impl Sources {
    /// Collects this process's environment, and chooses the settings file.
    ///
    /// That is the one that `--config` names, else the one that `PRECEDENT_CONFIG` names, else the user's own if it
    /// exists.
    pub fn from_process(config_flag: Option<PathBuf>) -> Self {
        let environment = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect();
        Self { file: config_flag.or_else(file_from_variable).or_else(user_file), environment, flags: Vec::new() }
    }

    /// Applies every source to the defaults, and stops at the first unknown key or bad value.
    ///
    /// Invalid bytes in the file do not stop it. They are kept as a warning for [`Settings::log_warnings`].
    pub fn load(&self) -> Result<Settings, Error> {
        let mut tree = SettingsTree::with_defaults();
        let mut warnings = Vec::new();
        for (name, value) in self.variables() {
            if let Some((_, key)) = HUB_VARIABLES.iter().find(|(known, _)| *known == name) {
                tree.set(name, key, value.into())?;
            }
        }
        if let Some(path) = &self.file {
            let table = read_toml_with_warnings(path, |warning| warnings.push(warning))
                .map_err(|cause| Error::File { path: path.clone(), cause })?;
            for (key, value) in flatten(table) {
                tree.set(&path.display().to_string(), &key, value)?;
            }
        }
        for (name, value) in self.variables() {
            if let Some(key) = key_for_variable(&tree, name)? {
                tree.set(name, &key, value.into())?;
            }
        }
        for (key, value) in &self.flags {
            tree.set("the command line", key, value.as_str().into())?;
        }
        let mut settings = tree.into_settings();
        settings.warnings = warnings;
        Ok(settings)
    }

    /// Lists the variables that have a value. Templates and CI systems write an empty variable for one that is unset.
    fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let variables = self.environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        variables.filter(|(_, value)| !value.trim().is_empty())
    }
}

fn file_from_variable() -> Option<PathBuf> {
    std::env::var_os("PRECEDENT_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn user_file() -> Option<PathBuf> {
    let path = user_folders()?.config_dir().join("config.toml");
    path.exists().then_some(path)
}

/// Returns the key that an environment variable sets, or `None` if the variable is not meant as a setting.
///
/// Kubernetes sets variables such as `PRECEDENT_GATEWAY_PORT` for each Service, so an unknown name is an error only
/// if it looks like a misspelt setting: it has a section, or differs from a known name only in its underscores.
fn key_for_variable(tree: &SettingsTree, name: &str) -> Result<Option<String>, Error> {
    let Some(unprefixed) = name.strip_prefix(VARIABLE_PREFIX) else {
        return Ok(None);
    };
    let key = unprefixed.to_lowercase().replace("__", ".");
    if tree.has_key(&key) {
        return Ok(Some(key));
    }
    let has_section = key.contains('.');
    let letters = |key: &str| key.replace(['.', '_'], "");
    if has_section || tree.keys().iter().any(|known| letters(known) == letters(&key)) {
        return Err(Error::UnknownKey {
            origin: "the environment".to_owned(),
            key: printable(name),
            nearest: variable_for_key(tree.nearest_key(&key)),
        });
    }
    Ok(None)
}

fn variable_for_key(key: &str) -> String {
    format!("{VARIABLE_PREFIX}{}", key.replace('.', "__").to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    /// Loads the settings from a file with this content, these variables, and `--profile tiny`.
    /// An error has `FILE` in place of the file's path.
    fn load(file: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> Result<Settings, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        std::fs::write(&path, file).unwrap();
        let environment = environment.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        let sources = Sources { file: Some(path.clone()), environment, flags: vec![("profile", "tiny".to_owned())] };
        sources.load().map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
    }

    #[test]
    fn each_source_overrides_the_one_before() {
        let file = "profile = 'gpu'\n[review]\nmax_findings = 3\nconcurrency = 2\n[models]\nhub_url = 'http://file'";
        let environment = [
            ("PRECEDENT_PROFILE", "cpu"),
            ("PRECEDENT_REVIEW__MAX_FINDINGS", "5"),
            ("PRECEDENT_REVIEW__CONCURRENCY", ""),
            ("PRECEDENT_GENERATION__API_KEY", "12345\n"),
            ("PRECEDENT_DATA_DIR", "/data"),
            ("PRECEDENT_GATEWAY_PORT", "tcp://10.0.0.1:7320"),
            ("HF_ENDPOINT", "http://variable"),
            ("HF_HUB_OFFLINE", "1"),
        ];
        let settings = load(file, &environment).unwrap();
        assert_eq!(settings.profile.as_deref(), Some("tiny"));
        assert_eq!(settings.review.max_findings.get(), 5);
        assert_eq!(settings.review.concurrency.get(), 2);
        assert_eq!(settings.generation.api_key.as_ref().unwrap().expose(), "12345");
        assert_eq!(settings.data_dir().unwrap(), PathBuf::from("/data"));
        assert_eq!(settings.models.hub_url.unwrap().to_string(), "http://file");
        assert!(settings.models.offline);
    }

    #[test]
    fn a_file_may_have_a_byte_order_mark_and_windows_line_ends() {
        let text = "\u{feff}[Models]\r\n\r\nDevice = \"CPU\"\r\n";
        let utf8 = text.as_bytes().to_vec();
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [utf8, utf16] {
            let settings = load(bytes, &[]).unwrap();
            assert_eq!(settings.models.device, Device::Cpu);
            assert!(settings.warnings.is_empty());
        }
    }

    #[test]
    fn a_file_with_invalid_bytes_is_loaded_and_named_in_a_warning() {
        let settings = load(b"# caf\xe9\nmodels.device = 'cpu'", &[("PRECEDENT_DATA_DIR", "/data")]).unwrap();
        assert_eq!(settings.models.device, Device::Cpu);
        assert_eq!(settings.warnings.len(), 1);
        assert!(settings.warnings[0].contains("config.toml"), "{:?}", settings.warnings);
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        let error_for = |file| load(file, &[]).unwrap_err();
        assert_eq!(
            error_for("[generation]\nmodle = 'x'"),
            "FILE sets `generation.modle`, which is not a setting; the nearest is `generation.model`"
        );
        assert!(error_for("max_findings = 1").ends_with("`review.max_findings`"));
    }

    #[test]
    fn a_misspelt_variable_names_the_nearest() {
        let error_for = |name| load("", &[(name, "x")]).unwrap_err();
        assert!(error_for("PRECEDENT_DATADIR").ends_with("`PRECEDENT_DATA_DIR`"));
        for name in ["PRECEDENT_GENERATON__URL", "PRECEDENT_GENERATION_URL"] {
            assert!(error_for(name).ends_with("the nearest is `PRECEDENT_GENERATION__URL`"));
        }
    }

    #[test]
    fn the_error_for_a_bad_value_names_its_key_and_source_but_not_the_value() {
        for (file, cause) in [
            ("review.timeout = 30", "`review.timeout` a bad value: it needs a number and a unit"),
            ("review.max_findings = 0", "it must be above zero"),
            ("refinement.draft_tokens = 256", "it must be 255 or less"),
            ("generation.kv_cache = 4096", "such as 512MiB or 4GiB"),
            ("review.max_findings = 70000", "it must be 65535 or less"),
            ("history.recall_floor = 60", "it must be from 0 to 1"),
            ("generation.url = 'https://me:hunter2@host/v1'", "it must hold no credentials"),
            ("generation.api_key = 'hunter2 x'", "it must be ASCII without spaces"),
            ("\ngeneration.api_key = hunter2", "it is not valid TOML at line 2"),
            ("generation.quantization = 'hunter2'", "it must be one of none, q8, q4"),
            ("models.device = 'hunter2'", "it must be one of auto, cpu, cuda"),
            ("log.format = 'hunter2'", "it must be one of text, json"),
            ("review.prompt = 'hunter2'", "it must be one of issue_list, primary_issue, simple"),
            ("context.semantic_plan = 'hunter2'", "it must be one of exhaustive, definitions, references, changes"),
        ] {
            let error = load(file, &[]).unwrap_err();
            assert!(error.contains("FILE"), "{error}");
            assert!(error.contains(cause), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
