//! A closed pipe, a full disk and Ctrl-C.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::{TINY_BERT, fails, succeeds, warpweft};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/tests/fixtures");

/// Every command that prints a result and needs no GPU.
fn printing() -> impl Iterator<Item = Command> {
    let lines: [&[&str]; 10] = [
        &["devices"],
        &["devices", "--json"],
        &["tour"],
        &["eval", "1 + 1"],
        &["embed", "--model", TINY_BERT, "text"],
        &["generate", "--model", "llama", "--prompt", "the", "--max-tokens", "4"],
        &["classify", "--model", "vit", "cat.png"],
        &["transcribe", "--model", "whisper", "speech.wav"],
        &["cache", "info"],
        &["completions", "zsh"],
    ];
    lines.into_iter().map(|arguments| {
        let mut command = warpweft(arguments);
        command.args(["--device", "cpu"]).current_dir(FIXTURES);
        command
    })
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for mut command in printing() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (_, stderr) = succeeds(command.stdout(writer));
        assert!(!stderr.contains("pipe"), "{stderr}");
    }
}

#[test]
fn a_full_stdout_is_an_error() {
    for mut command in printing() {
        fails(command.stdout(fs::File::create("/dev/full").unwrap()), "No space left");
    }
}

#[test]
fn a_closed_stderr_loses_no_result() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        succeeds(warpweft(&["eval", "2x", "--set", "x=4", "--set", "y=1"]).stderr(writer)).0,
        "value\n8\n"
    );
}

#[track_caller]
fn assert_untouched(folder: &Path, name: &str) {
    let names: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, [name]);
    assert_eq!(fs::read(folder.join(name)).unwrap(), b"old");
}

fn rows(count: usize) -> String {
    (0..count).fold("x\n".into(), |text, row| text + &format!("{row}\n"))
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let table = tempfile::NamedTempFile::new().unwrap();
    fs::write(&table, rows(1000)).unwrap();
    let table = table.path().to_str().unwrap();
    let cases: [&[&str]; 5] = [
        &["eval", "x / 7", "--input", table, "-o", "out.csv"],
        &["eval", "x / 7", "--input", table, "-o", "out.npy"],
        &["plot", "line", table, "-o", "out.png"],
        &["plot", "curve", "sin(x)", "-o", "out.svg"],
        &["plot", "field", "x y", "--grid", "out.npy"],
    ];
    for arguments in cases {
        let (folder, name) = (tempfile::tempdir().unwrap(), arguments[arguments.len() - 1]);
        fs::write(folder.path().join(name), "old").unwrap();
        // With the signal ignored, a write past the first block fails as it would on a full disk.
        let mut limited = Command::new("sh");
        limited.args(["-c", r#"trap "" XFSZ; ulimit -f 1; exec "$@""#, "sh", env!("CARGO_BIN_EXE_warpweft")]);
        fails(limited.args(["--device", "cpu"]).args(arguments).current_dir(&folder), name);
        assert_untouched(folder.path(), name);
    }
}

#[test]
fn ctrl_c_while_writing_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.csv"), "old").unwrap();
    let mut command = warpweft(&["eval", "2x", "--input", "-", "-o", "out.csv"]);
    let mut child = command.current_dir(&folder).stdin(Stdio::piped()).spawn().unwrap();
    // The pipe stays open, so the command cannot finish.
    let mut input = child.stdin.take().unwrap();
    input.write_all(rows(200_000).as_bytes()).unwrap();

    let (start, place) = (Instant::now(), folder.path().canonicalize().unwrap());
    let has_written = || {
        let mut open =
            fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten().map(|it| it.path());
        open.any(|file| {
            fs::read_link(&file).is_ok_and(|target| target.starts_with(&place))
                && fs::metadata(&file).is_ok_and(|file| file.len() > 0)
        })
    };
    while !has_written() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never began to write");
        thread::sleep(Duration::from_millis(5));
    }
    // A shell's background job ignores SIGINT, and so would this child of it. Neither signal is handled.
    let script = r#"kill -INT "$0"; kill -TERM "$0" 2>/dev/null; true"#;
    succeeds(Command::new("sh").args(["-c", script, &child.id().to_string()]));
    assert!(matches!(child.wait().unwrap().signal(), Some(2 | 15)));
    assert_untouched(folder.path(), "out.csv");
}
