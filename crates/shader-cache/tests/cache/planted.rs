//! A tunable kernel whose candidates are good or bad by design. The browser's tests use it too.

use warpweft_shader_cache::{
    Tunable,
    runtime::{Buffer, Kernel, Result},
};

/// What a candidate does wrong.
pub(crate) const RIGHT: u32 = 0;
pub(crate) const WRITES_NOTHING: u32 = 1;
pub(crate) const SPOILS_THE_LAST: u32 = 2;
pub(crate) const DOES_NOT_COMPILE: u32 = 3;

/// Squares its input. The knobs are the turns of a useless loop, the flaw, and the words of useless scratch.
pub(crate) struct Planted(pub(crate) Vec<[u32; 3]>);

impl Planted {
    /// A slow default, and a fast candidate.
    pub(crate) fn brief() -> Self {
        Self(vec![[20_000, RIGHT, 1], [1, RIGHT, 1]])
    }
}

impl Tunable<3> for Planted {
    type Inputs = Buffer<u32>;
    type Output = u32;

    fn name(&self) -> &str {
        "square"
    }

    fn candidates(&self) -> Vec<[u32; 3]> {
        self.0.clone()
    }

    fn wgsl(&self, [turns, flaw, _]: [u32; 3]) -> String {
        let store = match flaw {
            RIGHT => "out[i] = input[i] * input[i];",
            WRITES_NOTHING => "if input[i] == 0u { out[i] = 0u; }",
            SPOILS_THE_LAST => "out[i] = input[i] * input[i] + u32(i + 1u == arrayLength(&input));",
            _ => "out[i] = ;",
        };
        format!(
            "@group(0) @binding(0) var<storage> input: array<u32>;
             @group(0) @binding(1) var<storage, read_write> out: array<u32>;
             @group(0) @binding(2) var<storage, read_write> scratch: array<u32>;
             @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                 let i = id.x;
                 if i >= arrayLength(&input) {{ return; }}
                 var mixed = input[i];
                 for (var turn = 0u; turn < {turns}u; turn++) {{ mixed = (mixed ^ (mixed >> 7u)) * 2654435761u; }}
                 if mixed == 1u {{ scratch[0] = i; }}
                 {store}
             }}"
        )
    }

    fn inputs(&self, sizes: &[u64]) -> Result<Buffer<u32>> {
        Ok(Buffer::from_vec((1..=sizes[0] as u32).collect()))
    }

    fn run(&self, kernel: &Kernel, [.., scratch]: [u32; 3], input: &Buffer<u32>) -> Result<Buffer<u32>> {
        let (out, scratch) = (Buffer::zeros(input.len())?, Buffer::<u32>::zeros(scratch.into())?);
        kernel.threads(input.len()).bind("input", input).bind("out", &out).bind("scratch", &scratch).run()?;
        Ok(out)
    }
}
