//! Tests that run in a browser, one at a time, under `cargo xtask test browser`. On native this crate is empty.
//!
//! A test fails by panicking or by returning an error, and may return a note for its line of the report.
#![cfg(target_family = "wasm")]

mod cache;
mod formulas;
mod models;
mod plots;
mod primitives;
mod runtime;
mod tabs;
mod tensors;
mod variants;

use std::cell::OnceCell;

use warpweft_tensor::Device;
use wasm_bindgen::prelude::*;

type Outcome = Result<String, Box<dyn std::error::Error>>;

/// The GPU that the tests share, so that each shader is compiled once.
async fn gpu() -> warpweft_tensor::Result<Device> {
    thread_local!(static SHARED: OnceCell<Device> = const { OnceCell::new() });
    if let Some(device) = SHARED.with(|shared| shared.get().cloned()) {
        return Ok(device);
    }
    let device = Device::gpu_async(0).await?;
    Ok(SHARED.with(|shared| shared.get_or_init(|| device).clone()))
}

macro_rules! tests {
    (everywhere: $($body:ident),*; once: $($module:ident::$test:ident),*;) => {
        const NAMES: &[&str] = &[
            $(concat!(stringify!($body), "::cpu"), concat!(stringify!($body), "::gpu"),)*
            $(stringify!($test),)*
        ];

        async fn run(name: &str) -> Outcome {
            match name {
                $(concat!(stringify!($body), "::cpu") => tensors::$body(&Device::cpu()).await?,)*
                $(concat!(stringify!($body), "::gpu") => tensors::$body(&gpu().await?).await?,)*
                $(stringify!($test) => return $module::$test().await,)*
                _ => return Err(format!("there is no test named {name}").into()),
            }
            Ok(String::new())
        }
    };
}

tests! {
    everywhere: randn_and_matmul, rows_and_reductions, halves_and_bools, special_values, a_bad_index, to_device,
        a_training_step, longs_bytes_and_orders;
    once:
        runtime::opening_devices,
        runtime::a_users_kernel,
        runtime::a_kernel_that_only_browsers_reject,
        runtime::timer_and_profiler,
        runtime::budget_and_trim,
        primitives::primitives_chain,
        primitives::primitives_chain_on_the_baseline,
        formulas::a_formula_in_every_tier,
        plots::plots_on_both_paths,
        models::a_gguf_loads_from_a_url_a_blob_and_the_hub,
        cache::precompiling_goes_through_the_async_call,
        cache::indexed_db_keeps_shaders_and_survives_damage,
        cache::the_power_policy_reads_the_browsers_signals,
        cache::a_bundle_comes_from_the_trusted_origin_alone,
        tabs::three_tabs_share_the_work_and_its_results,
        variants::every_shader_compiles,
        variants::pipelines_build;
}

/// The names that [`run_test`] takes.
#[wasm_bindgen]
pub fn test_names() -> Vec<String> {
    NAMES.iter().map(ToString::to_string).collect()
}

/// Runs one test, and gives its note.
///
/// # Errors
/// The test's, as a string.
#[wasm_bindgen]
pub async fn run_test(name: String) -> Result<String, JsValue> {
    report_panics();
    run(&name).await.map_err(|error| error.to_string().into())
}

/// Plays one `role` of the test of tabs, in a tab that the test opened.
///
/// # Errors
/// As [`run_test`].
#[wasm_bindgen]
pub async fn run_tab(role: String) -> Result<(), JsValue> {
    report_panics();
    tabs::play(&role).await.map_err(|error| error.to_string().into())
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}
