//! What is kept between runs, and what becomes of a cache that is damaged, foreign, read-only, full or fought over.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use warpweft_shader_cache::{CacheConfig, ShaderCache, StoredKind, Tuned, runtime::internal::Backstage};

use crate::{Outcome, compiled, eventually, in_folder, manifest_of, open, planted::Planted, run};

pub(crate) fn records(folder: &Path, kind: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| {
            path.extension().is_some_and(|end| end == "wwc")
                && path.file_name().unwrap().to_string_lossy().starts_with(kind)
        })
        .collect()
}

/// Runs the kernels of `numbers` on a device of their own, and gives the warnings.
fn use_once(config: CacheConfig, numbers: &[u32]) -> Outcome<Vec<String>> {
    let cache = open(config);
    numbers.iter().try_for_each(|&number| run(cache.gpu(), number))?;
    cache.save();
    Ok(cache.warnings())
}

/// A cache that has compiled all that it remembers.
fn warmed(config: CacheConfig) -> Outcome<ShaderCache> {
    let cache = open(config.threads(warpweft_shader_cache::Threads::Exactly(1)));
    let last =
        cache.precompile(&manifest_of([]).with_wgsl("last", "@compute @workgroup_size(1) fn main() {}"));
    // Waiting for it would hurry it past the others.
    eventually(|| last.progress().is_finished());
    Ok(cache)
}

/// A folder with a record of every kind that the driver allows.
fn filled() -> Outcome<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    let cache = open(in_folder(folder.path()));
    run(cache.gpu(), 1)?;
    Tuned::new(&cache, Planted::brief())?.kernel(&[64])?;
    assert_eq!(cache.tune(Duration::from_secs(100))?.len(), 1);
    let kinds = 2 + usize::from(Backstage::of(cache.gpu()).has_driver_cache());
    assert_eq!(records(folder.path(), "").len(), kinds);
    Ok(folder)
}

#[test]
fn the_next_run_starts_with_this_ones_shaders() -> Outcome {
    let folder = tempfile::tempdir()?;
    let cache = open(in_folder(folder.path()));
    run(cache.gpu(), 1)?;
    eventually(|| !records(folder.path(), "manifest").is_empty());
    run(cache.gpu(), 2)?;
    cache.precompile(&manifest_of([3])).wait()?;
    cache.remember(&manifest_of([2, 4]));
    drop(cache);

    let cache = warmed(in_folder(folder.path()))?;
    assert_eq!(compiled(&cache), [1, 2, 4]);
    run(cache.gpu(), 2)?;
    assert_eq!((cache.report().misses(), cache.warnings()), (0, vec![]));
    assert!(compiled(&warmed(in_folder(folder.path()).program("another"))?).is_empty());
    assert!(compiled(&warmed(in_folder(folder.path()).persistent(false))?).is_empty());
    Ok(())
}

#[test]
fn a_truncated_or_flipped_record_costs_a_warning_and_is_replaced() -> Outcome {
    let (folder, mut random) = (filled()?, fastrand::Rng::with_seed(3));
    let sound: Vec<_> =
        records(folder.path(), "").into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect();
    for turn in 0..8 {
        for (bytes, path) in &sound {
            let (mut bytes, at) = (bytes.clone(), random.usize(..if turn < 4 { 24 } else { bytes.len() }));
            if turn % 2 == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] ^= 1 << random.u8(..8)
            }
            fs::write(path, bytes)?;
        }
        assert!(in_folder(folder.path()).contents()?.records.iter().all(|record| record.problem.is_some()));
        let warnings = use_once(in_folder(folder.path()), &[1, 2])?;
        assert!(
            warnings.len() == sound.len() && warnings.iter().all(|warning| warning.contains("cannot use")),
            "{warnings:?}"
        );
        assert_eq!(use_once(in_folder(folder.path()), &[])?, [""; 0], "each is reported in one run");
    }
    assert_eq!(compiled(&warmed(in_folder(folder.path()))?), [1, 2]);
    Ok(())
}

#[test]
fn a_foreign_record_is_not_used_and_a_later_one_not_touched() -> Outcome {
    let (ours, theirs) = (tempfile::tempdir()?, tempfile::tempdir()?);
    use_once(in_folder(ours.path()), &[1])?;
    use_once(in_folder(theirs.path()).program("another"), &[2])?;
    let record = &records(ours.path(), "manifest")[0];
    let mut later = fs::read(record)?;
    fs::copy(&records(theirs.path(), "manifest")[0], record)?;
    let cache = warmed(in_folder(ours.path()))?;
    assert!(compiled(&cache).is_empty() && cache.warnings()[0].contains("not this cache's"));
    drop(cache);

    later[16] += 1;
    crate::formats::reseal(&mut later);
    fs::write(record, &later)?;
    assert!(use_once(in_folder(ours.path()), &[3])?[0].contains("a later Warpweft"));
    assert_eq!(fs::read(record)?, later);
    Ok(())
}

#[test]
fn a_cache_that_cannot_be_written_is_still_read() -> Outcome {
    let folder = tempfile::tempdir()?;
    use_once(in_folder(folder.path()), &[1])?;
    // Permissions do not hold an administrator back, but this does.
    let lock = folder.path().join("warpweft.lock");
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock))?;
    let warnings = use_once(in_folder(folder.path()), &[2])?;
    assert!(
        !warnings.is_empty() && warnings.iter().all(|warning| warning.contains("cannot write")),
        "{warnings:?}"
    );
    assert_eq!(compiled(&warmed(in_folder(folder.path()))?), [1]);

    let below_a_file = records(folder.path(), "manifest")[0].join("cache");
    assert!(!use_once(in_folder(&below_a_file), &[3])?.is_empty());
    Ok(())
}

#[test]
fn a_lock_that_is_never_released_costs_a_warning() -> Outcome {
    let folder = tempfile::tempdir()?;
    let lock = fs::File::create(folder.path().join("warpweft.lock"))?;
    lock.lock()?;
    let cache = open(in_folder(folder.path()));
    run(cache.gpu(), 1)?;
    eventually(|| !cache.warnings().is_empty());
    assert!(cache.warnings()[0].contains("keeps it locked"));
    drop((lock, cache));
    assert_eq!(compiled(&warmed(in_folder(folder.path()))?), [1]);
    Ok(())
}

#[test]
fn the_cap_holds_and_spares_tuning_results() -> Outcome {
    let folder = filled()?;
    let size = || {
        in_folder(folder.path()).contents().unwrap().records.iter().map(|record| record.bytes).sum::<u64>()
    };
    let cap = size() + 500;
    for program in 0..8 {
        use_once(in_folder(folder.path()).program(&program.to_string()).max_bytes(cap), &[program])?;
        assert!(size() <= cap);
    }
    let records = in_folder(folder.path()).contents()?.records;
    assert!(records.iter().any(|record| record.kind == StoredKind::Tuning));
    assert!(
        records.iter().any(|record| record.kind == StoredKind::Manifest && record.key.starts_with("7; "))
    );
    assert!(
        use_once(in_folder(folder.path()).max_bytes(10), &[9])?[0]
            .contains("do not fit under the cap of 10 B")
    );
    Ok(())
}

#[cfg(unix)]
#[test]
fn driver_data_is_not_taken_from_a_folder_that_anyone_can_write() -> Outcome {
    let folder = tempfile::tempdir()?;
    fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777))?;
    let has_data = Backstage::of(open(crate::config()).gpu()).has_driver_cache();
    assert_eq!(use_once(in_folder(folder.path()), &[1])?.len(), usize::from(has_data));
    assert!(records(folder.path(), "driver").is_empty());
    Ok(())
}

/// Uses and saves one new kernel after another, for the tests below.
#[test]
#[ignore = "other tests run it as a process"]
fn writer() -> Outcome {
    let [first, count] = ["FIRST", "COUNT"].map(|name| std::env::var(name).unwrap().parse::<u32>().unwrap());
    let cache = open(in_folder(".".as_ref()));
    for number in first..first + count {
        run(cache.gpu(), number)?;
        println!("\nsaving {number}");
        cache.save();
    }
    println!("warnings: {:?}", cache.warnings());
    Ok(())
}

fn start_writer(mut command: Command, folder: &Path, first: u32, count: u32) -> Outcome<Child> {
    command
        .args(["--exact", "storage::writer", "--ignored", "--nocapture"])
        .current_dir(folder)
        .stdout(Stdio::piped());
    Ok(command.env("FIRST", first.to_string()).env("COUNT", count.to_string()).spawn()?)
}

fn this_program() -> Command {
    Command::new(std::env::current_exe().unwrap())
}

fn warnings_of(writer: Child) -> Outcome<String> {
    let output = writer.wait_with_output()?;
    let said = String::from_utf8(output.stdout)?;
    assert!(output.status.success(), "{said}");
    Ok(said.lines().find_map(|line| line.strip_prefix("warnings: ")).ok_or("it did not end")?.into())
}

#[test]
fn concurrent_writers_lose_nothing() -> Outcome {
    let folder = tempfile::tempdir()?;
    let writers = [0, 10, 20, 30, 40, 50].map(|first| start_writer(this_program(), folder.path(), first, 10));
    for writer in writers {
        assert_eq!(warnings_of(writer?)?, "[]");
    }
    assert_eq!(compiled(&warmed(in_folder(folder.path()))?), Vec::from_iter(0..60));
    Ok(())
}

#[test]
fn a_killed_writer_leaves_every_record_whole_and_no_lock() -> Outcome {
    let (folder, mut random) = (tempfile::tempdir()?, fastrand::Rng::with_seed(5));
    for round in 0..8 {
        let mut writer = start_writer(this_program(), folder.path(), 1000 * round, 1000)?;
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        lines
            .by_ref()
            .map(Result::unwrap)
            .filter(|line| line.starts_with("saving"))
            .nth(2)
            .ok_or("it ended early")?;
        std::thread::sleep(Duration::from_micros(random.u64(..600)));
        writer.kill().and_then(|()| writer.wait())?;
        assert!(in_folder(folder.path()).contents()?.records.iter().all(|record| record.problem.is_none()));
    }
    // What a writer leaves when it dies between its write and its rename.
    let partial = folder.path().join("warpweft-partial-abcdef");
    fs::write(&partial, "WWCACHE")?;
    assert_eq!(use_once(in_folder(folder.path()), &[1])?, [""; 0]);
    let known = compiled(&warmed(in_folder(folder.path()))?);
    assert!(!partial.exists() && [1, 7000, 7001].iter().all(|number| known.contains(number)), "{known:?}");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_full_disk_costs_a_warning_and_keeps_the_old_record() -> Outcome {
    let folder = tempfile::tempdir()?;
    // Writes past 512 bytes fail, as they would with no room left.
    let mut cramped = Command::new("sh");
    cramped.args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$0" "$@""#]).arg(std::env::current_exe()?);
    cramped.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
    let warnings = warnings_of(start_writer(cramped, folder.path(), 0, 8)?)?;
    assert!(warnings.contains("cannot write manifest") && warnings.contains("too large"), "{warnings}");
    let cache = warmed(in_folder(folder.path()))?;
    assert!(compiled(&cache).starts_with(&[0]) && compiled(&cache).len() < 8 && cache.warnings().is_empty());
    Ok(())
}
