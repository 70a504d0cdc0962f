//! Moving tensors between devices, and to and from buffers.

use warpweft_tensor::{
    DType, Device, Error, Tensor,
    runtime::{Buffer, Kernel},
};

use crate::{
    Outcome,
    backends::{BASELINE, GPU},
    reference::{Array, DTYPES, Place, assert_exact, assert_fails},
};

on_every_backend!(buffers_are_dense_and_read_only, a_tensor_outlives_changes_to_its_buffer);
stamp!(a_users_kernel_between_tensor_ops: gpu &GPU, baseline &BASELINE);

#[test]
fn between_the_cpu_and_two_gpus() -> Outcome {
    let (cpu, first, second) = (&Device::cpu(), &*GPU, &*BASELINE);
    assert_ne!(first, second);
    for dtype in DTYPES {
        let values = Array::whole(&[3, 7], dtype, 1);
        for (from, to) in [(cpu, first), (first, second), (second, cpu), (first, first)] {
            for place in [Place::OFFSET, Place::TRANSPOSED] {
                let moved = values.placed(place, from)?.to_device(to)?;
                assert_eq!(moved.device(), to);
                assert_exact(&moved.maximum(values.on(to)?)?, &values, (from, to, place));
            }
        }
    }
    let buffer = Tensor::zeros([4], DType::F32, first)?.buffer::<f32>()?;
    assert_fails(Tensor::from_buffer(buffer.clone(), [4], cpu), "the data is on a GPU");
    assert!(matches!(Tensor::from_buffer(buffer, [4], second), Err(Error::Runtime(_))));

    // Lending a CPU tensor's buffer to one GPU leaves it free for another.
    let host = Tensor::from_slice(&[1, 2], [2], cpu)?;
    let [here, there] = [first, second].map(|gpu| Tensor::from_buffer(host.buffer::<i32>()?, [2], gpu));
    let (here, there) = (here?, there?);
    assert_eq!((here.to_vec::<i32>()?, there.to_vec::<i32>()?), (vec![1, 2], vec![1, 2]));
    assert_fails(here.add(there), "open it once");
    Ok(())
}

fn buffers_are_dense_and_read_only(device: &Device) -> Outcome {
    let x = Tensor::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], device)?;
    assert_eq!(x.neg()?.t()?.buffer::<i32>()?.to_vec()?, [-1, -4, -2, -5, -3, -6]);
    let row = x.narrow(0, 1, 1)?.buffer::<i32>()?;
    assert_eq!(row.gpu().as_ref(), device.as_gpu());
    assert_fails(row.write(&[0; 3]).map_err(Error::from), "never change");
    assert_eq!(Tensor::from_buffer(row, [3], device)?.neg()?.to_vec::<i32>()?, [-4, -5, -6]);
    Ok(())
}

fn a_tensor_outlives_changes_to_its_buffer(device: &Device) -> Outcome {
    let buffer = Buffer::from_vec(vec![1f32, 2.0, 3.0]);
    device.as_gpu().map_or(Ok(()), |gpu| buffer.to_gpu(gpu))?;
    let unread = Tensor::from_buffer(buffer.clone(), [3], device)?.neg()?;
    buffer.write(&[0.0; 3])?;
    assert_eq!(unread.to_vec::<f32>()?, [-1.0, -2.0, -3.0]);
    assert_fails(Tensor::from_buffer(buffer, [2, 2], device), "from_buffer: 3 values do not fill [2, 2]");
    Ok(())
}

fn a_users_kernel_between_tensor_ops(device: &Device) -> Outcome {
    const REVERSE: &str = "
        @group(0) @binding(0) var<storage, read> source: array<f32>;
        @group(0) @binding(1) var<storage, read_write> reversed: array<f32>;

        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            let len = arrayLength(&source);
            if id.x < len { reversed[id.x] = source[len - 1u - id.x]; }
        }";
    let kernel = Kernel::new(device.as_gpu().expect("it is a GPU"), "reverse", REVERSE)?;
    let source = Tensor::arange(0f32, 200.0, 1.0, device)?.narrow(0, 3, 100)?.buffer::<f32>()?;
    let reversed = Buffer::<f32>::zeros(100)?;
    kernel.threads(100).bind("source", &source).bind("reversed", &reversed).run()?;
    let refused = kernel.threads(100).bind("source", &reversed).bind("reversed", &source).run();
    assert_fails(refused.map_err(Error::from), "never change");

    let result = Tensor::from_buffer(reversed, [10, 10], device)?.add(1.0)?;
    assert_exact(&result, &Array::counting(&[10, 10], DType::F32).map(|at| 103.0 - at), "reversed");
    Ok(())
}
