//! Everything that writes a file or a stream, on a full disk, killed halfway, and into a closed pipe.

use std::error::Error;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;
use std::{env, fs};

use warpweft_io::{Array, ElementType, npy, npz, safetensors};
use warpweft_shader_cache::{Bundle, Manifest, SecretKey};
use warpweft_tensor::{Device, Tensor};
use warpweft_viz::Line;

type Written = Result<(), Box<dyn Error>>;
type Saver = fn(&Path) -> Written;
type Streamer = fn(&mut dyn Write) -> Written;

fn array() -> Array {
    Array::new(ElementType::U8, vec![100_000], vec![7; 100_000]).unwrap()
}

fn tensor() -> Tensor {
    Tensor::rand([100, 300], &Device::cpu()).unwrap()
}

fn manifest() -> Manifest {
    Manifest::new().with_wgsl("long", &"// A comment.\n".repeat(5000))
}

fn plot(path: &Path) -> Written {
    Ok(Line::new(&[3.0, 1.0, 4.0]).gpu(false).build().render_to_file(path).map(drop)?)
}

const SAVERS: [(&str, Saver); 10] = [
    ("array.npy", |path| Ok(npy::save(path, &array())?)),
    ("array.npz", |path| Ok(npz::save(path, &[("a", &array())])?)),
    ("array.safetensors", |path| Ok(safetensors::save(path, &[("a", &array())])?)),
    ("tensor.npy", |path| Ok(tensor().save_npy(path)?)),
    ("tensor.npz", |path| Ok(Tensor::save_npz(path, [("a", &tensor())])?)),
    ("tensor.safetensors", |path| Ok(Tensor::save_safetensors(path, [("a", &tensor())])?)),
    ("plot.png", plot),
    ("plot.svg", plot),
    ("shaders.json", |path| Ok(manifest().save(path)?)),
    ("app.bundle", |path| {
        Ok(Bundle::new(manifest()).save(&SecretKey::generate()?, Duration::from_secs(60), path)?)
    }),
];

const STREAMERS: [Streamer; 6] = [
    |out| Ok(npy::write(out, &array())?),
    |out| Ok(npz::write(out, &[("a", &array())])?),
    |out| Ok(safetensors::write(out, &[("a", &array())])?),
    |out| Ok(tensor().write_npy(out)?),
    |out| Ok(Tensor::write_npz(out, [("a", &tensor())])?),
    |out| Ok(Tensor::write_safetensors(out, [("a", &tensor())])?),
];

#[test]
#[ignore = "other tests run it as a process"]
fn saver() {
    let name = env::var("FILE").unwrap();
    let (_, save) = SAVERS.iter().find(|(known, _)| *known == name).unwrap();
    println!("{}", save(name.as_ref()).unwrap_err());
}

/// Runs each saver over an old file, in a process whose files may have one block, and checks that the file is as it was.
fn with_one_block(before: &str, check: impl Fn(&str, Output)) {
    for (name, _) in SAVERS {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), "old").unwrap();
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!(r#"{before}; ulimit -f 1; exec "$0" --exact files::saver --ignored --nocapture"#),
        ]);
        check(
            name,
            shell.arg(env::current_exe().unwrap()).env("FILE", name).current_dir(&folder).output().unwrap(),
        );
        let names: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(names, [name]);
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"old");
    }
}

#[test]
fn a_disk_that_fills_leaves_the_old_file_and_names_it() {
    with_one_block(r#"trap "" XFSZ"#, |name, output| {
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && printed.contains(name) && printed.contains("too large"),
            "{output:?}"
        );
    });
}

/// The limit's signal ends the process in the middle of a write, with no destructor run, as Ctrl-C does.
#[test]
fn a_process_that_is_killed_leaves_the_old_file_and_no_other() {
    with_one_block("ulimit -c 0", |name, output| {
        assert!(output.status.signal().is_some(), "{name}: {output:?}")
    });
}

#[test]
fn a_full_device_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for (name, save) in SAVERS {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        let message = save(&path).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains("No space left"), "{message}");
    }
}

#[test]
fn a_closed_pipe_is_an_error() {
    for write in STREAMERS {
        let (reader, mut writer) = std::io::pipe().unwrap();
        drop(reader);
        let message = write(&mut writer).unwrap_err().to_string();
        assert!(message.contains("Broken pipe"), "{message}");
    }
}
