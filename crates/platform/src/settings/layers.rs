//! Defaults, then the file, then the environment, then flags. Each value is checked as it is laid on, so that an
//! error can name its key and its source. No error repeats a value, which might be a secret.

use std::path::PathBuf;

use precedent_text::printable;
use serde::Deserialize;
use serde_json::Value;

use super::{Settings, read_toml, user_folders};

const PREFIX: &str = "PRECEDENT_";

/// Variables of the hub's own clients, which a machine behind a mirror already has.
const HUB_VARIABLES: [(&str, &str); 3] =
    [("HF_ENDPOINT", "models.hub_url"), ("HF_TOKEN", "models.hub_token"), ("HF_HUB_OFFLINE", "models.offline")];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot read the settings in {path}: {cause}")]
    File { path: PathBuf, cause: String },
    #[error("{origin} sets `{key}`, which is not a setting; the nearest is `{nearest}`")]
    UnknownKey { origin: String, key: String, nearest: String },
    #[error("{origin} gives `{key}` a bad value: {cause}")]
    BadValue { origin: String, key: String, cause: String },
    #[error("this user has no home folder; set `{0}`")]
    NoHome(&'static str),
}

/// Everything that settings are read from.
#[derive(Debug, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
    /// Keys and values.
    pub flags: Vec<(&'static str, String)>,
}

impl Sources {
    /// This process's environment, and the file that `--config` or `PRECEDENT_CONFIG` names, or else the user's own.
    pub fn of_process(config_flag: Option<PathBuf>) -> Self {
        let from_variable = || std::env::var_os("PRECEDENT_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        let users_own = || Some(user_folders()?.config_dir().join("config.toml")).filter(|path| path.exists());
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self {
            file: config_flag.or_else(from_variable).or_else(users_own),
            environment: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            flags: Vec::new(),
        }
    }

    pub fn load(&self) -> Result<Settings, Error> {
        let mut tree = Tree::of_defaults();
        // Templates and CI systems write an empty variable for one that is not set.
        let variables = || self.environment.iter().filter(|(_, value)| !value.trim().is_empty());
        for (name, value) in variables() {
            if let Some((_, key)) = HUB_VARIABLES.iter().find(|(known, _)| known == name) {
                tree.set(name, key, value.as_str().into())?;
            }
        }
        if let Some(path) = &self.file {
            let table = read_toml(path).map_err(|cause| Error::File { path: path.clone(), cause })?;
            for (key, value) in leaves("", table) {
                tree.set(&path.display().to_string(), &key, value)?;
            }
        }
        for (name, value) in variables() {
            if let Some(key) = tree.key_of_variable(name)? {
                tree.set(name, &key, value.as_str().into())?;
            }
        }
        for (key, value) in &self.flags {
            tree.set("the command line", key, value.as_str().into())?;
        }
        Ok(tree.settings)
    }
}

/// Every value that is not a table, under its dotted key.
fn leaves(prefix: &str, value: Value) -> Vec<(String, Value)> {
    let Value::Object(table) = value else { return vec![(prefix.to_owned(), value)] };
    let dot = if prefix.is_empty() { "" } else { "." };
    table.into_iter().flat_map(|(key, value)| leaves(&format!("{prefix}{dot}{}", key.to_lowercase()), value)).collect()
}

fn variable_of_key(key: &str) -> String {
    format!("{PREFIX}{}", key.replace('.', "__").to_uppercase())
}

struct Tree {
    keys: Vec<String>,
    values: Value,
    settings: Settings,
}

impl Tree {
    fn of_defaults() -> Self {
        let settings = Settings::default();
        let values = serde_json::to_value(&settings).expect("every key is a string");
        Self { keys: leaves("", values.clone()).into_iter().map(|(key, _)| key).collect(), values, settings }
    }

    /// Kubernetes sets variables such as `PRECEDENT_GATEWAY_PORT` for each Service, so not every name is ours.
    fn key_of_variable(&self, name: &str) -> Result<Option<String>, Error> {
        let Some(key) = name.strip_prefix(PREFIX).map(|rest| rest.to_lowercase().replace("__", ".")) else {
            return Ok(None);
        };
        if self.keys.contains(&key) {
            return Ok(Some(key));
        }
        if key.contains('.') || self.keys.iter().any(|known| known.replace(['.', '_'], "") == key.replace('_', "")) {
            let (origin, nearest) = ("the environment".to_owned(), variable_of_key(self.nearest(&key)));
            return Err(Error::UnknownKey { origin, key: printable(name), nearest });
        }
        Ok(None)
    }

    fn nearest(&self, key: &str) -> &str {
        let key = precedent_text::abbreviate(key, 100);
        let last_word = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
        // A key under the wrong section, or under none, is nearest to the one with its name.
        let distance = |known: &str| {
            let moved = if last_word(known) == last_word(&key) { 3 } else { usize::MAX };
            let edits = strsim::damerau_levenshtein(known, &key);
            (edits.min(moved), edits)
        };
        self.keys.iter().min_by_key(|known| distance(known)).map_or("", String::as_str)
    }

    fn set(&mut self, origin: &str, key: &str, value: Value) -> Result<(), Error> {
        if !self.keys.iter().any(|known| known == key) {
            let nearest = self.nearest(key).to_owned();
            return Err(Error::UnknownKey { origin: origin.to_owned(), key: printable(key), nearest });
        }
        let bad_value = |cause| Error::BadValue { origin: origin.to_owned(), key: key.to_owned(), cause };
        let slot = key.split('.').fold(&mut self.values, |table, name| &mut table[name]);
        *slot = fit(slot, value).map_err(|cause| bad_value(cause.to_owned()))?;
        self.settings = Settings::deserialize(&self.values).map_err(|error| match error.to_string() {
            cause if cause.contains("`0`, expected a nonzero") => bad_value("it must be above zero".to_owned()),
            cause if cause.ends_with("u16") => bad_value("it must be 65535 or less".to_owned()),
            cause if cause.ends_with("u8") => bad_value("it must be 255 or less".to_owned()),
            cause => bad_value(cause),
        })?;
        Ok(())
    }
}

/// Gives `value` the type of the one that it replaces. Every optional setting is text, and empty text unsets it.
fn fit(current: &Value, value: Value) -> Result<Value, &'static str> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Array(_) => return Err("it must be one value, not a list"),
        other => other.to_string(),
    };
    match current {
        Value::Bool(_) => match text.to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true.into()),
            "false" | "0" | "no" | "off" => Ok(false.into()),
            _ => Err("it must be true or false"),
        },
        Value::Number(number) if number.is_f64() => text.parse::<f64>().map(Value::from).or(Err("it must be a number")),
        Value::Number(_) => text.replace('_', "").parse::<u32>().map(Value::from).or(Err("it must be a whole number")),
        _ if text.is_empty() => Ok(Value::Null),
        _ => Ok(text.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(file: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> Result<Settings, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        std::fs::write(&path, file).unwrap();
        let environment = environment.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        let sources = Sources { file: Some(path.clone()), environment, flags: vec![("profile", "tiny".to_owned())] };
        sources.load().map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
    }

    #[test]
    fn each_layer_overrides_the_one_before() {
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
        assert_eq!((settings.review.max_findings.get(), settings.review.concurrency.get()), (5, 2));
        assert_eq!(settings.generation.api_key.as_ref().unwrap().expose(), "12345");
        assert_eq!(settings.data_dir().unwrap(), PathBuf::from("/data"));
        assert_eq!(
            (settings.models.hub_url.unwrap().to_string().as_str(), settings.models.offline),
            ("http://file", true)
        );
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text = "\u{feff}[Models]\r\n\r\nDevice = \"CPU\"\r\n";
        for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            assert_eq!(load(bytes, &[]).unwrap().models.device, crate::settings::Device::Cpu);
        }
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        let from_file = |file| load(file, &[]).unwrap_err();
        assert_eq!(
            from_file("[generation]\nmodle = 'x'"),
            "FILE sets `generation.modle`, which is not a setting; the nearest is `generation.model`"
        );
        assert!(from_file("max_findings = 1").ends_with("`review.max_findings`"));
        assert!(load("", &[("PRECEDENT_DATADIR", "x")]).unwrap_err().ends_with("`PRECEDENT_DATA_DIR`"));
        for name in ["PRECEDENT_GENERATON__URL", "PRECEDENT_GENERATION_URL"] {
            assert!(load("", &[(name, "x")]).unwrap_err().ends_with("the nearest is `PRECEDENT_GENERATION__URL`"));
        }
    }

    #[test]
    fn a_bad_value_names_its_key_and_source_but_not_itself() {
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
        ] {
            let error = load(file, &[]).unwrap_err();
            assert!(error.contains("FILE") && error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn the_manual_lists_exactly_the_settings_that_exist() {
        let rows = include_str!("../../../../docs/settings.md").lines().filter_map(|line| line.strip_prefix("| `"));
        let mut listed: Vec<_> = rows.flat_map(|row| row.split(" |").next().unwrap().split(", ")).collect();
        let mut keys = Tree::of_defaults().keys;
        listed.iter_mut().for_each(|key| *key = key.trim_matches('`'));
        listed.sort_unstable();
        keys.sort_unstable();
        assert_eq!(listed, keys);
    }
}
