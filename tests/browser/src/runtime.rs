//! The runtime's paths that differ in a browser: opening, compiling, waiting and timing.

use warpweft_runtime::{Backend, Buffer, Error, Gpu, GpuConfig, Kernel, Profile};
use warpweft_tensor::{Device, Tensor};

use crate::Outcome;

const SCALE: &str = "
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @group(0) @binding(1) var<uniform> factor: f32;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3<u32>) {
        if id.x < arrayLength(&data) { data[id.x] *= factor; }
    }";

/// naga lets this barrier pass.
const NON_UNIFORM_BARRIER: &str = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(local_invocation_index) thread: u32) {
        if thread < 7u {
            workgroupBarrier();
        }
        data[thread] = 1.0;
    }";

/// Multiplies by 2, 3 and 4, each call with a uniform of its own.
async fn check_scaling(gpu: &Gpu) -> Result<(), Error> {
    let (kernel, data) = (Kernel::new_async(gpu, "scale", SCALE).await?, Buffer::from_vec(vec![0.5f32; 100]));
    for factor in [2f32, 3.0, 4.0] {
        kernel.threads(data.len()).bind("data", &data).uniform("factor", &factor).run()?;
    }
    assert_eq!(data.to_vec_async().await?, [12.0; 100]);
    Ok(())
}

pub(crate) async fn opening_devices() -> Outcome {
    assert!(warpweft_runtime::is_available_async().await);
    assert_eq!(warpweft_runtime::adapters_async().await[0].backend, Backend::WebGpu);
    assert!(matches!(GpuConfig::new().adapter(1).open_async().await, Err(Error::NoAdapter(_))));
    let best = Device::best_async().await?;
    assert_eq!(Tensor::arange(0, 5, 1, &best)?.sum(0)?.to_scalar_async::<i32>().await?, 10);

    let gpu = Gpu::open_async().await?;
    let offered = gpu.capabilities();
    assert_eq!((offered.max_immediate_bytes, offered.cooperative_matrix), (0, None));
    Ok(format!("best: {best}; GPU: {}, f16 {}, subgroups {:?}", gpu.info(), offered.f16, offered.subgroups))
}

pub(crate) async fn a_users_kernel() -> Outcome {
    check_scaling(&Gpu::open_async().await?).await?;
    Ok(String::new())
}

pub(crate) async fn a_kernel_that_only_browsers_reject() -> Outcome {
    let gpu = Gpu::open_async().await?;
    let error = Kernel::new_async(&gpu, "divergent", NON_UNIFORM_BARRIER).await.expect_err("it is invalid");
    assert!(matches!(error, Error::Shader { line: Some(5), .. }), "{error:?}");
    let message = error.to_string();
    assert!(message.contains("uniform") && message.contains("workgroupBarrier();"), "{message}");
    check_scaling(&gpu).await?;
    Ok(String::new())
}

pub(crate) async fn timer_and_profiler() -> Outcome {
    let mut clocks = Vec::new();
    for profile in [Profile::Full, Profile::Baseline] {
        let gpu = GpuConfig::new().profile(profile).open_async().await?;
        let timer = gpu.timer()?;
        check_scaling(&gpu).await?;
        assert_eq!(timer.finish_async().await?.kernels, []);

        let profiler = gpu.profiler()?;
        check_scaling(&gpu).await?;
        let timing = profiler.finish_async().await?;
        let calls: Vec<_> = timing.kernels.iter().map(|kernel| (&*kernel.label, kernel.calls)).collect();
        assert_eq!(calls, [("scale", 3)]);
        clocks.push(timing.clock);
    }
    Ok(format!("clocks: {clocks:?}"))
}

pub(crate) async fn budget_and_trim() -> Outcome {
    let gpu = GpuConfig::new().memory_budget(4 << 20).open_async().await?;
    let data = vec![7u32; 600_000];
    let held = Buffer::upload(&gpu, &data)?;
    assert!(matches!(Buffer::upload(&gpu, &data), Err(Error::OverBudget { .. })));
    assert!(held.to_vec_async().await? == data);

    drop(held);
    assert!(gpu.stats().memory.reserved > 0);
    gpu.trim()?;
    assert_eq!(gpu.stats().memory.reserved, 0);
    check_scaling(&gpu).await?;
    Ok(String::new())
}
