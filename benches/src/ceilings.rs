//! Kernels cut down to one resource, which show how fast WGSL on wgpu lets the whole ones be.
//!
//! They read nothing from global memory. Every factor is 1, so each sum is the number of its terms.

use warpweft_tensor::{
    Device,
    runtime::{
        Buffer,
        wgpu31::{self, wgpu},
    },
};

use crate::{Case, Failure, case::relative_error};

/// The side of the product whose work the probes do, and its tiles of 128 by 128.
const SIDE: u32 = 4096;
const TILES: u32 = (SIDE / 128).pow(2);

const MATRIX_UNITS: &str = "enable f16; enable wgpu_cooperative_matrix;";

/// The compiler cannot know that `given` holds 1 and `SIDE`.
const HEAD: &str = "
@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@group(0) @binding(1) var<storage, read> given: array<u32>;";

pub(crate) fn obstacle(case: &str, device: &Device) -> Option<String> {
    let units = device.as_gpu().map(|gpu| gpu.capabilities()).map(|has| {
        has.max_workgroup_bytes >= 48 << 10
            && has.cooperative_matrix.is_some_and(|it| [it.size, it.lanes] == [16, 32])
    });
    (case.starts_with("ceiling") && units != Some(true))
        .then(|| "it is written for 16 by 16 matrix units of 32 lanes".into())
}

/// `line` for each of `0..count`.
fn each(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect()
}

fn entry(threads: u32) -> String {
    format!(
        "@compute @workgroup_size({threads})
        fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32, @builtin(subgroup_id) subgroup: u32)"
    )
}

/// A case of so many `dispatches` of so many `groups`, each of which leaves `expected` in its own place of `out`.
#[allow(unsafe_code, reason = "wgpu's runtime checks would be most of what is measured")]
fn probe(
    device: &Device,
    wgsl: &str,
    [dispatches, groups]: [u32; 2],
    expected: u32,
) -> Result<Case, Failure> {
    let gpu = device.as_gpu().ok_or("this needs a GPU")?.clone();
    let (out, raw) = (Buffer::upload(&gpu, &vec![0f32; groups as usize])?, wgpu31::device(&gpu).clone());
    let buffers = [wgpu31::export(&gpu, &out)?, wgpu31::export(&gpu, &Buffer::upload(&gpu, &[1, SIDE])?)?];
    let source = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(wgsl.into()) };
    // SAFETY: the text is one of those below, whose indices are bounded by the numbers of threads and groups, whose loops are
    // by `given`, and which write workgroup memory before they read it.
    let module = unsafe { raw.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked()) };
    let pipeline = raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: buffers[binding as usize].buffer.as_entire_binding(),
    });
    let group = raw.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    });
    let start = move || {
        let mut encoder = raw.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        (0..dispatches).for_each(|_| pass.dispatch_workgroups(groups, 1, 1));
        drop(pass);
        wgpu31::queue(&gpu).submit([encoder.finish()]);
        Ok(())
    };
    let error = move || Ok(relative_error(out.to_vec()?.into_iter().map(|found| (found, expected.into()))));
    Ok(Case::custom(device, start, error).tolerance(0.0))
}

/// A register tile of 8 by 8 sums a thread, whose factors stay in registers or are `fed` from workgroup memory.
pub(crate) fn threads(device: &Device, fed: bool) -> Result<Case, Failure> {
    let reads = |step: &str| {
        each(2, |i| {
            format!(
                "let a{i} = slab[{step} * 64u + thread / 16u + {i}u * 16u]; let b{i} = slab[{step} * 64u + 32u + thread % 16u + {i}u * 16u];"
            )
        })
    };
    let products =
        each(16, |n| format!("sum{n} = fma(vec4(a{}[{}]), b{}, sum{n});", n / 8, n / 2 % 4, n % 2));
    let (before, steps) = match fed {
        true => (
            String::new(),
            each(16, |step| format!("{{ {} {products} }}", reads(&format!("(k % 32u + {step}u)")))),
        ),
        false => (reads("0u"), products.repeat(16)),
    };
    let wgsl = format!(
        "{HEAD} var<workgroup> slab: array<vec4<f32>, 2048>;
        {} {{
            for (var at = thread; at < 2048u; at += 256u) {{ slab[at] = vec4(f32(given[0])); }}
            workgroupBarrier();
            {} {before}
            for (var k = 0u; k < given[1]; k += 16u) {{ {steps} }}
            out[id.x] = dot(vec4(1.0), vec4(0.0){});
        }}",
        entry(256),
        each(16, |n| format!("var sum{n} = vec4(0.0);")),
        each(16, |n| format!(" + sum{n}")),
    );
    probe(device, &wgsl, [1, TILES], 64 * SIDE)
}

/// Adds up `count` accumulators, and gives one element of that.
fn finish(count: u32, floats: &str) -> String {
    format!(
        "coopStoreT(sum0{}, &{floats}, 4u); workgroupBarrier(); out[id.x] = floats[0].x;",
        each(count - 1, |n| format!(" + sum{}", n + 1))
    )
}

/// Four subgroups of 4 by 4 matrices, fed from workgroup memory. Slabs of a `staged` depth are written anew at each step.
pub(crate) fn matrices(device: &Device, staged: Option<u32>) -> Result<Case, Failure> {
    let depth = staged.unwrap_or(32);
    // Both slabs lie along K, in rows of this many quads.
    let (pitch, runs) = (depth / 4 + 2, depth / 8);
    let stage = format!(
        "workgroupBarrier(); {} workgroupBarrier();",
        each(2 * runs, |n| {
            let at = format!("(row + {}u) * {pitch}u + thread % {runs}u * 2u", n * 128 / runs);
            format!("slab[{at}] = held; slab[{at} + 1u] = held;")
        })
    );
    let step = |step: u32| {
        let at = |first: &str, i: u32| {
            format!("&slab[({first} + {i}u * 16u) * {pitch}u + {step}u * 4u], {pitch}u")
        };
        let loads = each(4, |i| {
            let (a, b) = (at("subgroup / 2u * 64u", i), at("128u + subgroup % 2u * 64u", i));
            format!(
                "let a{i} = coopLoadT<coop_mat16x16<f16, A>>({a}); let b{i} = coopLoad<coop_mat16x16<f16, B>>({b});"
            )
        });
        format!(
            "{{ {loads} {} }}",
            each(16, |n| format!("sum{n} = coopMultiplyAdd(a{}, b{}, sum{n});", n / 4, n % 4))
        )
    };
    let wgsl = format!(
        "{MATRIX_UNITS} {HEAD}
        var<workgroup> slab: array<vec4<f16>, 256 * {pitch}>;
        var<workgroup> floats: array<vec4<f32>, 256>;
        {} {{
            let held = vec4(f16(given[0]));
            let row = select(thread / 8u, thread / 32u * 8u + thread / 4u % 2u * 4u + thread / 8u % 4u, {runs} == 4);
            {} {stage}
            for (var k = 0u; k < given[1]; k += {depth}u) {{ {} {} }}
            {}
        }}",
        entry(128),
        each(16, |n| format!("var sum{n} = coop_mat16x16<f32, C>();")),
        if staged.is_some() { &stage } else { "subgroupBarrier();" },
        each(depth / 16, step),
        finish(16, "floats[subgroup * 64u]"),
    );
    probe(device, &wgsl, [1, TILES], 16 * SIDE)
}

/// The two products of `attention_f16`, with the first's results going through workgroup memory to the second, and no softmax.
pub(crate) fn scores(device: &Device) -> Result<Case, Failure> {
    let load = |role: &str, array: &str, at: String, pitch: u32| {
        format!(
            "coopLoad{}<coop_mat16x16<f16, {role}>>(&{array}[{at}], {pitch}u)",
            if array == "keys" && role == "B" { "" } else { "T" }
        )
    };
    let block = format!(
        "var dots0 = coop_mat16x16<f32, C>(); var dots1 = dots0; {} {} subgroupBarrier(); {} subgroupBarrier(); {} {}",
        each(4, |d| {
            let keys = load("B", "keys", format!("key % 32u * 18u + {d}u * 4u"), 18);
            format!(
                "let k{d} = {keys}; {}",
                each(2, |i| format!("dots{i} = coopMultiplyAdd(q{}, k{d}, dots{i});", i * 4 + d))
            )
        }),
        each(2, |i| format!("coopStoreT(dots{i}, &floats[(subgroup * 32u + {i}u * 16u) * 5u], 5u);")),
        each(4, |n| format!("halves[thread * 6u + {n}u] = vec4<f16>(floats[thread * 5u + {n}u]);")),
        each(2, |i| format!(
            "let w{i} = {};",
            load("A", "halves", format!("(subgroup * 32u + {i}u * 16u) * 6u"), 6)
        )),
        each(4, |d| {
            let values = load("B", "values", format!("key % 32u * 18u + {d}u * 4u"), 18);
            format!(
                "let v{d} = {values}; {}",
                each(2, |i| format!("sum{0} = coopMultiplyAdd(w{i}, v{d}, sum{0});", i * 4 + d))
            )
        }),
    );
    let wgsl = format!(
        "{MATRIX_UNITS} {HEAD}
        var<workgroup> keys: array<vec4<f16>, 576>;
        var<workgroup> values: array<vec4<f16>, 576>;
        var<workgroup> halves: array<vec4<f16>, 256 * 6>;
        var<workgroup> floats: array<vec4<f32>, 256 * 5>;
        {} {{
            for (var at = thread; at < 576u; at += 256u) {{ keys[at] = vec4(f16(given[0])); values[at] = keys[at]; }}
            workgroupBarrier();
            {}
            for (var key = 0u; key < given[1] / 2u; key += 16u) {{ {block} }}
            workgroupBarrier();
            {}
        }}",
        entry(256),
        each(8, |n| format!("let q{n} = {}; var sum{n} = coop_mat16x16<f32, C>();", load("A", "keys", format!("{n}u / 4u * 288u + {n}u % 4u * 4u"), 18))),
        finish(8, "floats[subgroup * 64u]"),
    );
    probe(device, &wgsl, [1, 64 * 2048 / 256], 8 * 64 * SIDE / 2)
}

/// A thousand dispatches that do next to nothing, each after the last.
pub(crate) fn dispatches(device: &Device) -> Result<Case, Failure> {
    probe(device, &format!("{HEAD} {} {{ out[id.x] = f32(given[0]); }}", entry(32)), [1000, 1], 1)
}
