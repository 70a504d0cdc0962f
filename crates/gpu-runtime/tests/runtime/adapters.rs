//! Listing, choosing and opening adapters.

use std::process::Command;

use pollster::block_on;
use warpweft_runtime::{
    AdapterKind, Backend, Buffer, Error, Gpu, GpuConfig, Power, Profile, adapters, adapters_async,
    is_available, is_available_async,
};

use crate::sample_kernels::Affine;
use crate::{Outcome, refused};

on_both_profiles!(
    opens_by_index_and_by_config,
    a_miss_lists_what_there_is,
    two_devices_are_apart,
    limits_can_be_lowered
);

#[test]
fn lists_adapters_best_first() {
    let found = adapters();
    assert!(!found.is_empty(), "the tests need a GPU or a software driver");
    assert!(is_available() && block_on(is_available_async()));
    assert_eq!(block_on(adapters_async()), found);
    assert!(found.iter().all(|info| !info.name.is_empty() && info.to_string().contains(&info.name)));
    assert!(found.is_sorted_by_key(|info| info.kind == AdapterKind::Software));
}

fn opens_by_index_and_by_config(config: GpuConfig) -> Outcome {
    let found = adapters();
    for (index, info) in found.iter().enumerate() {
        assert_eq!(config.clone().adapter(index).open()?.info(), info);
    }
    let best = config.clone().backend(found[0].backend).power(Power::High);
    assert_eq!(block_on(best.open_async())?.info(), &found[0]);
    assert!(found.contains(config.clone().power(Power::Low).open()?.info()));

    let hardware = config.power(Power::High).hardware_only(true).open();
    match found[0].kind {
        AdapterKind::Software => drop(refused(hardware, "all are software")),
        _ => assert_eq!(hardware?.info(), &found[0]),
    }
    Ok(())
}

fn a_miss_lists_what_there_is(config: GpuConfig) -> Outcome {
    let name = &adapters()[0].name;
    let absent = if cfg!(target_vendor = "apple") { Backend::Dx12 } else { Backend::Metal };
    for (config, cause) in
        [(config.clone().adapter(99), "index 99".into()), (config.backend(absent), absent.to_string())]
    {
        let error = refused(config.open(), &cause);
        assert!(matches!(error, Error::NoAdapter(found) if found.contains(name)));
    }
    Ok(())
}

fn two_devices_are_apart(config: GpuConfig) -> Outcome {
    let (first, second) = (config.clone().open()?, config.open()?);
    assert!(first != second && first == first.clone());
    let (ours, theirs) = (Buffer::upload(&first, &[1, 2])?, Buffer::upload(&second, &[3, 4, 5])?);
    assert_eq!([&first, &second].map(|gpu| gpu.stats().memory.live), [8, 12]);

    let kernel = Affine::new(&second)?;
    Affine::new(&first)?.run(&ours, 10, 0)?;
    refused(kernel.run(&ours, 0, 0), "was given to another");
    refused(ours.to_gpu(&second), "was given to another");
    refused(ours.copy_from(&theirs.slice(..2)?), "was given to another");
    assert_eq!(ours.to_vec()?, [10, 20]);

    drop((first, ours));
    kernel.run(&theirs, 1, 1)?;
    assert_eq!(theirs.to_vec()?, [4, 5, 6]);
    Ok(())
}

fn limits_can_be_lowered(config: GpuConfig) -> Outcome {
    let gpu = config.max_binding_bytes(1).max_buffer_bytes(4096).max_groups(0).open()?;
    let caps = gpu.capabilities();
    assert_eq!((caps.max_binding_bytes, caps.max_buffer_bytes, caps.max_groups), (1024, 4096, 1));
    Ok(())
}

#[test]
fn the_baseline_is_webgpus_default() -> Outcome {
    let gpu = GpuConfig::new().profile(Profile::Baseline).open()?;
    let caps = gpu.capabilities();
    assert!(!caps.f16 && !caps.f64 && !caps.i64 && !caps.timestamps);
    assert_eq!((caps.subgroups, caps.cooperative_matrix, caps.max_immediate_bytes), (None, None, 0));
    assert_eq!((caps.max_binding_bytes, caps.max_buffer_bytes), (128 << 20, 256 << 20));
    assert_eq!((caps.max_storage_buffers, caps.max_groups), (8, 65_535));
    assert_eq!((caps.max_workgroup_threads, caps.max_workgroup_bytes), (256, 16_384));

    let full = GpuConfig::new().profile(Profile::Full).open()?;
    assert_eq!(full.capabilities(), &full.info().capabilities);
    assert!((1 << 30..=8 << 30).contains(&full.memory_budget()));
    Ok(())
}

/// Setting a variable would race with the other tests, so this one runs itself again in a new process.
#[test]
fn variables_apply_unless_code_says_otherwise() -> Outcome {
    const BUDGET: (&str, &str) = ("WARPWEFT_MEMORY_BUDGET", "37MiB");
    if std::env::var(BUDGET.0).as_deref() != Ok(BUDGET.1) {
        let mut this = Command::new(std::env::current_exe()?);
        this.args(["--exact", "adapters::variables_apply_unless_code_says_otherwise"]);
        let output =
            this.envs([BUDGET, ("WARPWEFT_PROFILE", "Baseline"), ("WARPWEFT_CHECKS", "maybe")]).output()?;
        let stdout = String::from_utf8(output.stdout)?;
        assert!(output.status.success() && stdout.contains("1 passed"), "{stdout}");
        return Ok(());
    }
    assert!(matches!(refused(Gpu::open(), "WARPWEFT_CHECKS is `maybe`; expected 1 or 0"), Error::Setting(_)));
    let config = GpuConfig::new().checks(true);
    let gpu = config.clone().open()?;
    assert_eq!((gpu.memory_budget(), gpu.capabilities().max_workgroup_threads), (37 << 20, 256));
    let gpu = config.memory_budget(5 << 20).profile(Profile::Full).open()?;
    assert_eq!((gpu.memory_budget(), gpu.capabilities()), (5 << 20, &gpu.info().capabilities));
    Ok(())
}
