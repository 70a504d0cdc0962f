//! Validating a folder of WGSL ahead of time, with no device.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use warpweft_runtime::{
    self as runtime,
    internal::{Recipe, check_offline},
};

use crate::{Error, Manifest, Result, files};

/// As for a `Kernel`.
const MOST_SOURCE_BYTES: u64 = 4 << 20;

/// The `.wgsl` files of a folder and of the folders in it, each validated with naga as a whole module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Folder {
    /// Those that a [`Kernel`](runtime::Kernel) takes, labelled with their paths in the folder less `.wgsl`.
    pub manifest: Manifest,
    /// The valid modules that are no kernels, such as render shaders, each with the reason.
    pub others: Vec<(PathBuf, String)>,
    /// An error for each file that is not valid, quoting the line at fault.
    pub errors: Vec<Error>,
}

impl Folder {
    /// Validates every file, in order of name. Hidden files and folders are passed over.
    ///
    /// # Errors
    /// [`Error::File`] where a folder cannot be listed, or there is no `.wgsl` file at all.
    pub fn check(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let paths = sources(folder)?;
        if paths.is_empty() {
            return Err(files::error(folder, "there is no .wgsl file in it"));
        }
        let (mut kernels, mut others, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let name = path.strip_prefix(folder).unwrap_or(&path).with_extension("");
            let label = name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            match files::read_text(&path, MOST_SOURCE_BYTES).map(|wgsl| (check_offline(&label, &wgsl), wgsl))
            {
                Ok((Ok(None), wgsl)) => kernels.push(Arc::new(Recipe::Source { label, wgsl })),
                Ok((Ok(Some(no_kernel)), _)) => others.push((path, message(no_kernel))),
                Ok((Err(error), _)) => errors.push(files::error(&path, message(error))),
                Err(error) => errors.push(error),
            }
        }
        Ok(Self { manifest: Manifest::of(kernels), others, errors })
    }
}

/// What is wrong, without the label that a path will stand for.
fn message(error: runtime::Error) -> String {
    if let runtime::Error::Shader { message, .. } = error { message } else { error.to_string() }
}

fn sources(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut unread, mut seen) = (Vec::new(), vec![root.to_owned()], HashSet::new());
    while let Some(folder) = unread.pop() {
        let fail = |reason| files::error(&folder, reason);
        // Links may lead in a circle.
        if !seen.insert(folder.canonicalize().map_err(fail)?) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(fail)? {
            let entry = entry.map_err(fail)?;
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if path.is_dir() {
                unread.push(path);
            } else if path.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wgsl")) {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

/// For a `build.rs`: [checks](Folder::check) `folder` whenever it changes, fails the build with every error in it, and
/// writes its kernels to `shaders.json` in `OUT_DIR`.
///
/// ```no_run
/// warpweft_shader_cache::build("shaders")?;
/// // And in the program: Manifest::from_json(include_str!(concat!(env!("OUT_DIR"), "/shaders.json")))
/// # Ok::<(), warpweft_shader_cache::Error>(())
/// ```
///
/// # Errors
/// The first of the folder's; [`Error::File`]; [`Error::Runtime`] outside a build script.
pub fn build(folder: impl AsRef<Path>) -> Result<Manifest> {
    let folder = folder.as_ref();
    let out = std::env::var_os("OUT_DIR");
    let out = out.ok_or_else(|| {
        crate::error::invalid("OUT_DIR is not set; outside a build script use `Folder::check`")
    })?;
    println!("cargo::rerun-if-changed={}", folder.display());
    let Folder { manifest, errors, .. } = Folder::check(folder)?;
    for error in &errors {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
    errors.into_iter().next().map_or(Ok(()), Err)?;
    manifest.save(Path::new(&out).join("shaders.json")).map(|()| manifest)
}
