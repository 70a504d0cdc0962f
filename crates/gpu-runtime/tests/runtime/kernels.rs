//! Running a user's WGSL.

use bytemuck::{Pod, Zeroable};
use warpweft_runtime::{Buffer, Error, GpuConfig, Kernel};

use crate::sample_kernels::{AFFINE, Affine, affine};
use crate::{Outcome, count, refused};

on_both_profiles!(
    structs_and_uniforms_bind_by_name,
    dispatches_are_batched_and_ordered,
    large_uniforms_overflow_the_ring,
    a_slice_may_start_anywhere,
    a_long_grid_is_folded,
    a_grid_that_cannot_fold_is_refused,
    bounds_checks_stay_on,
    workgroup_memory_starts_as_zeros,
    a_source_is_compiled_once,
);

fn structs_and_uniforms_bind_by_name(config: GpuConfig) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Body {
        position: f32,
        speed: f32,
        steps: u32,
    }

    let source = "
        struct Body { position: f32, speed: f32, steps: u32 }
        @group(0) @binding(7) var<uniform> time: f32;
        @group(0) @binding(3) var<storage, read_write> bodies: array<Body>;
        @group(0) @binding(0) var<uniform> wind: vec3<f32>;
        @group(0) @binding(1) var<storage> unused: array<f32>;
        @compute @workgroup_size(1) fn advance(@builtin(workgroup_id) id: vec3<u32>) {
            bodies[id.y].position += time * (bodies[id.y].speed + wind.z);
            bodies[id.y].steps++;
        }";
    let kernel = Kernel::new(&config.open()?, "advance", source)?;
    let body = |position, speed, steps| Body { position, speed, steps };
    let bodies = Buffer::from_vec(vec![body(1.0, 2.0, 0), body(0.0, -8.0, 5)]);
    let call = kernel.groups([1, 2, 1]).uniform("wind", &[0.0f32, 0.0, 4.0]);
    call.bind("bodies", &bodies).uniform("time", &0.5f32).run()?;
    assert_eq!(bodies.to_vec()?, [body(4.0, 2.0, 1), body(-2.0, -8.0, 6)]);
    Ok(())
}

fn dispatches_are_batched_and_ordered(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, buffer, mut expected) = (Affine::new(&gpu)?, Buffer::from_vec(count(8)), count(8));
    for step in 0..5000 {
        kernel.run(&buffer, 3, step)?;
        expected = affine(&expected, 3, step);
    }
    assert_eq!(buffer.to_vec()?, expected);
    let stats = gpu.stats();
    assert!(stats.dispatches == 5000 && (2..100).contains(&stats.submissions), "{stats:?}");
    Ok(())
}

fn large_uniforms_overflow_the_ring(config: GpuConfig) -> Outcome {
    let source = "
        @group(0) @binding(0) var<storage, read_write> hash: u32;
        @group(0) @binding(1) var<uniform> table: array<vec4<u32>, 1024>;
        @compute @workgroup_size(1) fn main() { hash = hash * 31 + table[0].x + table[1023].w; }";
    let kernel = Kernel::new(&config.open()?, "hash", source)?;
    let (hash, mut expected) = (Buffer::<u32>::zeros(1)?, 0u32);
    for step in 0..400u32 {
        kernel.threads(1).bind("hash", &hash).uniform("table", &[step; 4096]).run()?;
        expected = expected.wrapping_mul(31).wrapping_add(2 * step);
    }
    assert_eq!(hash.to_vec()?, [expected]);
    Ok(())
}

fn a_slice_may_start_anywhere(config: GpuConfig) -> Outcome {
    let kernel = Affine::new(&config.max_binding_bytes(1024).open()?)?;
    // Aligned, misaligned, across a seam, and up to the end.
    for (start, end) in [(64, 70), (1, 2), (3, 200), (192, 300), (255, 511), (599, 600)] {
        let buffer = Buffer::from_vec(count(600));
        kernel.run(&buffer.slice(start..end)?, 0, 9999)?;
        let expected: Vec<_> =
            (0..600).map(|at| if (start..end).contains(&at) { 9999 } else { at as u32 }).collect();
        assert_eq!(buffer.to_vec()?, expected, "{start}..{end}");
    }
    Ok(())
}

fn a_long_grid_is_folded(config: GpuConfig) -> Outcome {
    let source = "
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) count: vec3<u32>) {
            let index = id.x + count.x * (id.y + count.y * id.z);
            if index < arrayLength(&data) { data[index] += index; }
        }";
    for (limit, lengths) in [(5, &[5, 6, 25, 26, 101, 125][..]), (65_535, &[70_001])] {
        let kernel = Kernel::new(&config.clone().max_groups(limit).open()?, "number", source)?;
        for &len in lengths {
            let data = Buffer::<u32>::zeros(len.into())?;
            kernel.threads(data.len()).bind("data", &data).run()?;
            assert!(data.to_vec()? == count(len), "{len} groups, {limit} to an axis");
        }
        let call = kernel.threads(u64::MAX).bind("data", &Buffer::<u32>::zeros(1)?);
        assert!(matches!(refused(call.run(), "workgroups in one dispatch"), Error::Limit(_)));
    }
    Ok(())
}

fn a_grid_that_cannot_fold_is_refused(config: GpuConfig) -> Outcome {
    let kernel = Affine::new(&config.max_groups(2).open()?)?;
    refused(kernel.run(&Buffer::zeros(129)?, 1, 1), "@builtin(num_workgroups)");
    refused(kernel.0.groups([1, 3, 1]).run(), "an axis holds 2");
    Ok(())
}

fn bounds_checks_stay_on(config: GpuConfig) -> Outcome {
    let source = "
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(256) fn main(@builtin(local_invocation_index) index: u32) {
            data[index] = 1;
            data[index * 0x100000] = 1;
        }";
    let kernel = Kernel::new(&config.checks(false).open()?, "careless", source)?;
    let buffer = Buffer::<u32>::zeros(256)?;
    kernel.threads(1).bind("data", &buffer.slice(..64)?).run()?;
    assert_eq!(buffer.to_vec()?, [vec![1; 64], vec![0; 192]].concat());
    Ok(())
}

fn workgroup_memory_starts_as_zeros(config: GpuConfig) -> Outcome {
    let source = "
        @group(0) @binding(0) var<storage, read_write> counts: array<u32>;
        var<workgroup> arrived: atomic<u32>;
        @compute @workgroup_size(32) fn main(@builtin(workgroup_id) id: vec3<u32>) {
            atomicAdd(&arrived, 1u);
            workgroupBarrier();
            counts[id.x] = atomicLoad(&arrived);
        }";
    let counts = Buffer::<u32>::zeros(50)?;
    Kernel::new(&config.open()?, "census", source)?.groups([50, 1, 1]).bind("counts", &counts).run()?;
    assert_eq!(counts.to_vec()?, [32; 50]);
    Ok(())
}

fn a_source_is_compiled_once(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    Affine::new(&gpu)?;
    Affine::new(&gpu)?;
    Kernel::new(&gpu, "affine", &AFFINE.replace("(64)", "(32)"))?;
    let pipelines = gpu.stats().pipelines;
    assert_eq!((pipelines.created, pipelines.hits), (2, 1));
    Ok(())
}
