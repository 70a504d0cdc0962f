//! Tensors through the user's own WGSL, formulas, primitives and plots, with nothing passing through the host.

use warpweft_expr::{Evaluator, Formula, Inputs};
use warpweft_primitives::{Max, Scan};
use warpweft_tensor::{
    CustomOp, DType, Device, Tensor,
    runtime::{Buffer, GpuConfig, Kernel},
};
use warpweft_viz::Heatmap;

use crate::{Outcome, backends::open, reference::assert_fails};

on_own_gpus!(a_custom_op_has_values_and_gradients, from_a_formula_to_a_plot);

const AXPY: &str = "
    @group(0) @binding(0) var<storage> x: array<f32>;
    @group(0) @binding(1) var<storage> y: array<f32>;
    @group(0) @binding(2) var<storage, read_write> out: array<f32>;
    @group(0) @binding(3) var<uniform> a: f32;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3<u32>) {
        if id.x < arrayLength(&out) { out[id.x] = a * x[id.x] + y[id.x]; }
    }";

fn a_custom_op_has_values_and_gradients(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let (kernel, x) = (
        Kernel::new(&gpu, "axpy", AXPY)?,
        Tensor::arange(0f32, 4.0, 1.0, &device)?.reshape([2, 2])?.tracked()?,
    );
    let call =
        |y: &Tensor| CustomOp::new(kernel.threads(4).uniform("a", &10f32)).input("x", &x).input("y", y);
    let run = |op: CustomOp<'_>| op.output("out", [2, 2], DType::F32, &device);

    let result = run(call(&x.t()?).gradient(|_, _, g| Ok(vec![(g * 10)?, g.clone()])))?;
    assert_eq!(result.to_vec::<f32>()?, [0.0, 12.0, 21.0, 33.0]);
    let gradients = result.backward_from(&x)?;
    assert_eq!(gradients.get(&x).unwrap().to_vec::<f32>()?, [0.0, 12.0, 21.0, 33.0]);

    assert_fails(run(call(&x))?.backward_from(&x), "a custom op has no `gradient`");
    assert_fails(
        run(call(&x).gradient(|_, _, g| Ok(vec![g.clone()])))?.backward_from(&x),
        "gave the gradients",
    );
    assert_fails(run(call(&x.cast(DType::I32)?)), "`y` cannot be bound to a buffer of i32");
    assert_fails(run(call(&x.to_device(&Device::cpu())?)), "`y` is on CPU");
    Ok(())
}

fn from_a_formula_to_a_plot(config: GpuConfig) -> Outcome {
    const LEN: usize = 1 << 18;
    let (device, gpu) = open(config);
    let x = (Tensor::arange(0f32, LEN as f32, 1.0, &device)? / 512)?;
    let formula = Formula::parse("floor(x) * (1 - 2 * mod(floor(x), 2))").unwrap();
    let values = Evaluator::new(&formula, &gpu)
        .unwrap()
        .run(&Inputs::default().column("x", &x.buffer::<f32>()?))
        .unwrap();
    let halved = (Tensor::from_buffer(values.get("value").unwrap().clone(), [LEN], &device)? / 2)?;
    let peaks = Buffer::zeros(LEN as u64)?;
    Scan::new(Max).of(&halved.buffer::<f32>()?, &peaks).execute(&gpu)?;
    let matrix = Tensor::from_buffer(peaks, [512, 512], &device)?.t()?;

    let plot = Heatmap::new(matrix.buffer::<f32>()?, 512, 512)
        .bare(true)
        .size(256, 1)
        .keep_grids(true)
        .fallback(false);
    let image = plot.build().render().unwrap();
    assert_eq!(image.report().grid().unwrap().values(), (0..256).map(f64::from).collect::<Vec<_>>());
    let stats = gpu.stats();
    assert!(stats.uploaded + stats.downloaded < LEN as u64 / 4, "{stats:?}");
    Ok(())
}
