use std::fs;

use warpweft_io::{npy, safetensors};

use crate::fixtures::{assert_fails, half, scalar};

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.safetensors");
    safetensors::save(&path, &[("a", &scalar())]).unwrap();
    assert_fails(safetensors::save(&path, &[("a", &half()), ("a", &half())]), "a.safetensors: ");
    assert_eq!(safetensors::Reader::open(&path).unwrap().read("a").unwrap(), scalar());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_path_that_cannot_be_a_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(npy::save(folder.path().join("absent/a.npy"), &scalar()), "a.npy: ");
    assert_fails(npy::save(&folder, &scalar()), &folder.path().display().to_string());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_behave_as_for_an_ordinary_write() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, saved, link] = ["plain", "saved", "link"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    npy::save(&saved, &scalar()).unwrap();
    assert_eq!(mode(&saved), mode(&plain));

    fs::set_permissions(&saved, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&saved, &link).unwrap();
    npy::save(&link, &half()).unwrap();
    assert!(link.is_symlink());
    assert_eq!((npy::load(&saved).unwrap(), mode(&saved)), (half(), 0o640));
}
