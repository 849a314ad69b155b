//! The settings that an administrator puts on a machine. They override the user's.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::json::{Fields, read_object};

const FOLDER: &str = "/etc/claude-code";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";
const SWITCHES: [&str; 3] = ["disableAllHooks", "allowManagedHooksOnly", PLUGINS_ONLY];

/// The file, and the setting in it, that keeps Claude Code from running the user's hooks.
pub fn what_turns_hooks_off() -> Option<(PathBuf, &'static str)> {
    let folder = Path::new(FOLDER);
    let parts = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        parts.map(|part| part.path()).filter(|path| path.extension() == Some("json".as_ref())).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));

    let read = |path: PathBuf| read_object(&*fs::read(&path).ok()?, &[PLUGINS_ONLY]).map(|json| (path, json));
    let files: Vec<_> = files.into_iter().filter_map(read).collect();
    SWITCHES.into_iter().find_map(|name| {
        // The last file that has a setting decides it.
        let (path, json) = files.iter().rfind(|(_, json)| json.get(name).is_some())?;
        let is_set = json.flag(name) || json.list(name).contains(&Value::from("hooks"));
        is_set.then(|| (path.clone(), name))
    })
}
