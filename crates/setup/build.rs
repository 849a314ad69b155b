//! Prepares the extensions' files for embedding, since `cargo install` installs nothing but the binary.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let mut list = String::from("&[\n");
    for (folder, prefix) in [("extension", ""), ("schemas", "schemas/")] {
        let folder = root.join(folder);
        println!("cargo::rerun-if-changed={}", folder.display());
        for file in files_in(&folder)? {
            let name = format!("{prefix}{}", file.strip_prefix(&folder).unwrap_or(&file).display());
            writeln!(list, "({name:?}, include_bytes!({file:?})),").map_err(io::Error::other)?;
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("extension_files.rs"), list + "]")?;
    pack_companion(&root.join("editor"), &out.join("companion.vsix"))
}

/// VS Code installs an extension from a zip.
fn pack_companion(folder: &Path, archive: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut zip = zip::ZipWriter::new(fs::File::create(archive)?);
    for name in ["package.json", "extension.js"] {
        zip.start_file(format!("extension/{name}"), zip::write::SimpleFileOptions::default())?;
        io::copy(&mut fs::File::open(folder.join(name))?, &mut zip)?;
    }
    zip.finish()?;
    Ok(())
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_in(&path)?);
        } else if path.extension().is_some_and(|end| {
            ["js", "json", "css", "svg", "xml", "compiled", "mo"].iter().any(|kind| end == *kind)
        }) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
