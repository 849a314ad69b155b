//! opencode's plugin.

use std::fs;
use std::path::Path;

use status_store::NAME;

/// By its name and its first words, whichever release wrote it.
pub(crate) fn is_our_plugin(path: &Path) -> bool {
    path.ends_with(format!("opencode/plugins/{NAME}.js"))
        && !path.is_symlink()
        && status_store::file::open(path).is_ok()
        && fs::read_to_string(path).is_ok_and(|text| text.starts_with("// Claude Code Status:"))
}
