//! Operations of the user's own, in WGSL.

use std::sync::Arc;

use bytemuck::Pod;
use warpweft_runtime::{Buffer, Call, internal::read_only};

use crate::{DType, Device, Result, Shareable, Tensor, error::invalid, grad::Saved, layout::check_shape};

const OP: &str = "custom op";

trait Gradient: Fn(&[Tensor], &Tensor, &Tensor) -> Result<Vec<Tensor>> + Shareable + 'static {}
impl<F: Fn(&[Tensor], &Tensor, &Tensor) -> Result<Vec<Tensor>> + Shareable + 'static> Gradient for F {}

/// One call of your own [`Kernel`](crate::runtime::Kernel), with tensors for its buffers and a tensor as its result.
///
/// The kernel sees each tensor contiguous, in row-major order. 8- and 16-bit values are packed into words, the first in
/// the low bits, and an i64 is a `vec2<u32>` with the low word first. Nothing passes through the host.
///
/// ```
/// use warpweft_tensor::{CustomOp, DType, Device, Tensor, runtime::Kernel};
///
/// let device = Device::gpu(0)?;
/// let cube = Kernel::new(device.as_gpu().unwrap(), "cube", "
///     @group(0) @binding(0) var<storage> x: array<f32>;
///     @group(0) @binding(1) var<storage, read_write> y: array<f32>;
///
///     @compute @workgroup_size(64)
///     fn main(@builtin(global_invocation_id) id: vec3<u32>) {
///         if id.x < arrayLength(&y) { y[id.x] = x[id.x] * x[id.x] * x[id.x]; }
///     }")?;
///
/// let x = Tensor::from_slice(&[1f32, 2.0], [2], &device)?.tracked()?;
/// let y = CustomOp::new(cube.threads(2))
///     .input("x", &x)
///     .gradient(|inputs, _, g| Ok(vec![((inputs[0].square()? * 3)? * g)?]))
///     .output("y", x.shape(), DType::F32, &device)?;
/// assert_eq!(y.to_vec::<f32>()?, [1.0, 8.0]);
/// assert_eq!(y.sum(..)?.backward()?.get(&x).unwrap().to_vec::<f32>()?, [3.0, 12.0]);
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
#[must_use]
pub struct CustomOp<'a> {
    call: Call<'a>,
    inputs: Vec<(&'a str, Tensor)>,
    gradient: Option<Arc<dyn Gradient>>,
}

/// Binds `bytes` as elements of `dtype`, so that the call can check them against the variable's.
fn bind<'a>(call: Call<'a>, name: &str, bytes: &Buffer<u8>, dtype: DType) -> Result<Call<'a>> {
    fn typed<'a, T: Pod + Send + Sync>(call: Call<'a>, name: &str, bytes: &Buffer<u8>) -> Result<Call<'a>> {
        Ok(call.bind(name, &bytes.cast::<T>()?))
    }
    match dtype {
        DType::F32 => typed::<f32>(call, name, bytes),
        DType::U32 => typed::<u32>(call, name, bytes),
        DType::I32 => typed::<i32>(call, name, bytes),
        DType::F64 => typed::<f64>(call, name, bytes),
        DType::I64 => typed::<[u32; 2]>(call, name, bytes),
        DType::F16 | DType::BF16 => typed::<[u8; 2]>(call, name, bytes),
        _ => typed::<u8>(call, name, bytes),
    }
}

impl<'a> CustomOp<'a> {
    /// Takes over `call`, on which you have set the grid and any uniforms.
    pub fn new(call: Call<'a>) -> Self {
        Self { call, inputs: Vec::new(), gradient: None }
    }

    /// Gives the read-only variable `name` the values of `tensor`.
    pub fn input(mut self, name: &'a str, tensor: &Tensor) -> Self {
        self.inputs.push((name, tensor.clone()));
        self
    }

    /// Sets the function that gives a gradient for each input, in order, from the inputs, the result and the result's
    /// gradient. Without one, a backward pass through the result is an error.
    pub fn gradient(
        self,
        gradient: impl Fn(&[Tensor], &Tensor, &Tensor) -> Result<Vec<Tensor>> + Shareable + 'static,
    ) -> Self {
        Self { gradient: Some(Arc::new(gradient)), ..self }
    }

    /// Computes the inputs, records the call, and gives what it writes to the variable `name`, which starts as zeros.
    /// `device` is the kernel's.
    ///
    /// # Errors
    /// Where a tensor is not on `device`, that is not the kernel's GPU, or the shape is beyond the limits; and as
    /// [`Call::run`] and [`Tensor::eval`].
    pub fn output(
        self,
        name: &str,
        shape: impl AsRef<[usize]>,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        let (Self { mut call, inputs, gradient }, shape) = (self, shape.as_ref());
        check_shape(OP, shape).and_then(|()| device.check_dtype(OP, dtype))?;
        let gpu =
            device.as_gpu().ok_or_else(|| invalid!(OP, "WGSL needs a GPU, and the device is the CPU"))?;
        for (name, tensor) in &inputs {
            if tensor.device() != device {
                return Err(invalid!(
                    OP,
                    "`{name}` is on {}, which is not the device given",
                    tensor.device()
                ));
            }
            call = bind(call, name, &read_only(tensor.whole()?.bytes()?), tensor.dtype())?;
        }
        let bytes = Buffer::zeros(shape.iter().product::<usize>() as u64 * dtype.size() as u64)?;
        bytes.to_gpu(gpu)?;
        bind(call, name, &bytes, dtype)?.run()?;

        let result = Tensor::stored(device, dtype, shape, bytes);
        let saved: Arc<[_]> =
            inputs.iter().map(|(_, tensor)| tensor).chain([&result]).map(Saved::of).collect();
        Ok(inputs.iter().enumerate().fold(result, |result, (position, (_, input))| {
            let (saved, gradient) = (saved.clone(), gradient.clone());
            result.with_gradient(input, |_| {
                move |g: Tensor| input_gradient(gradient.as_deref(), &saved, position, &g)
            })
        }))
    }
}

/// The gradient of input `position`, given the inputs and then the result in `saved`.
fn input_gradient(
    gradient: Option<&dyn Gradient>,
    saved: &[Saved],
    position: usize,
    g: &Tensor,
) -> Result<Tensor> {
    let gradient = gradient.ok_or_else(|| invalid!("backward", "a custom op has no `gradient`"))?;
    let values: Vec<_> = saved.iter().map(|saved| saved.detach()).collect();
    let (result, inputs) = values.split_last().expect("the result is saved");
    let mut gradients = gradient(inputs, result, g)?;
    match gradients.len() == inputs.len() && gradients[position].shape() == inputs[position].shape() {
        true => Ok(gradients.swap_remove(position)),
        false => Err(invalid!("backward", "a custom op of {inputs:?} gave the gradients {gradients:?}")),
    }
}

impl std::fmt::Debug for CustomOp<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CustomOp")
            .field("call", &self.call)
            .field("inputs", &self.inputs)
            .finish_non_exhaustive()
    }
}
