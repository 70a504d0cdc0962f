//! Choosing attention's engine and its sizes.

use warpweft_runtime::{
    AdapterKind, Backend, Error, Gpu, Result,
    internal::{Candidate, Choice, choose, multiprocessors},
};
use warpweft_shaders::kernels::{Attention, Fresh, Sweep};

use super::{Attending, Sizes, trial};
use crate::{KvFormat, bind::lanes};

/// Up to this many queries are streamed one at a time, if they have many more keys.
const MOST_STREAMED: usize = 4;

const MOST_SPLITS: usize = 64;

/// The fewest keys that are worth a workgroup of their own to a tile of queries.
const LEAST_PART: usize = 256;

/// A name, the threads, and the keys that are staged at a step or that a stream takes before it is split.
type Config = (&'static str, u32, u32);

// In each list the first that fits the device, and whose tile the queries mostly fill, is the default.
const REGISTERS: &[Config] = &[
    ("128x32", 128, 32),
    ("128x16", 128, 16),
    ("128x8", 128, 8),
    ("64x16", 64, 16),
    ("64x8", 64, 8),
    ("64x4", 64, 4),
    ("256x16", 256, 16),
    ("256x32", 256, 32),
];
const COOPERATIVE: &[Config] = &[
    ("mma256x32", 256, 32),
    ("mma256x16", 256, 16),
    ("mma128x16", 128, 16),
    ("mma128x32", 128, 32),
    ("mma64x32", 64, 32),
    ("mma64x16", 64, 16),
];
const STREAM: &[Config] = &[
    ("stream512x1024", 512, 1024),
    ("stream256x512", 256, 512),
    ("stream256x128", 256, 128),
    ("stream128x128", 128, 128),
    ("stream512x256", 512, 256),
    ("stream1024x1024", 1024, 1024),
];

pub(super) struct Plan {
    pub(super) shader: Attention,
    /// The parts into which the keys are split.
    pub(super) splits: usize,
}

impl Plan {
    /// Whether the queries are taken one at a time.
    pub(super) fn streams(sizes: Sizes) -> bool {
        sizes.queries <= MOST_STREAMED && 4 * sizes.queries <= sizes.keys
    }

    /// The plan to `launch` `job` with. Only one that streams has a `fresh` token.
    pub(super) fn new(
        gpu: &Gpu,
        job: &Attending,
        fresh: Option<Fresh>,
        launch: impl Fn(&Gpu, &Self) -> Result<()>,
    ) -> Result<Self> {
        let (Sizes { batch, heads, kv_heads, queries, keys, width }, has) = (job.sizes, gpu.capabilities());
        let formats = [job.inputs[0].format, job.inputs[1].format];
        let plan = |threads, sweep, splits| Self {
            shader: Attention {
                sweep,
                threads,
                lanes: Some(lanes(gpu)).filter(|&lanes| lanes <= threads).unwrap_or(1),
                width: width as u32,
                queries: formats[0],
                keys: formats[1],
                masked: job.mask.is_some(),
                cached: job.position.is_some(),
                partial: splits > 1,
                f16: has.f16,
            },
            splits,
        };
        let units = has.cooperative_matrix.filter(|units| {
            // Wider rows do not fit in registers.
            matches!(formats, [KvFormat::F16, KvFormat::F16 | KvFormat::Q8])
                && (units.size..=64).contains(&units.lanes)
                && width <= 128
        });
        let streams = Self::streams(job.sizes);
        // Few tiles would leave most of the GPU idle, so each is shared among workgroups by its keys.
        let tiled = |threads: u32, sweep| {
            let tiles = batch * heads * queries.div_ceil(plan(threads, sweep, 1).shader.tile() as usize);
            let enough = multiprocessors(gpu) as usize * 256 / threads as usize;
            plan(threads, sweep, (enough / tiles).min(keys / LEAST_PART).clamp(1, MOST_SPLITS))
        };
        let (family, configs) = match units {
            _ if streams => ("attention_decode", STREAM),
            Some(_) => ("attention_f16", COOPERATIVE),
            None => ("attention_f32", REGISTERS),
        };
        let planned = |&(_, threads, keys): &Config| match units {
            _ if streams => {
                let (together, splits) = Self::stream(gpu, job.sizes, keys as usize);
                plan(threads, Sweep::Stream { heads: together, fresh }, splits)
            }
            Some(units) => {
                let vector_slabs = gpu.info().backend == Backend::Vulkan;
                let lockstep = gpu.info().kind == AdapterKind::Software;
                tiled(threads, Sweep::Cooperative { keys, size: units.size, vector_slabs, lockstep })
            }
            None => tiled(threads, Sweep::Registers { keys }),
        };
        let fits = |config: &&Config| {
            let Self { shader, .. } = planned(config);
            shader.threads <= has.max_workgroup_threads && shader.workgroup_bytes() <= has.max_workgroup_bytes
        };
        let configs: Vec<_> = configs.iter().filter(fits).collect();
        if configs.is_empty() {
            return Err(Error::Limit("attention: this device's workgroups are too small".into()));
        }

        // A workgroup of up to 128 threads needs a second beside it, and so must leave half the memory.
        let suits = |config: &&Config| {
            let Self { shader, .. } = planned(config);
            let is_shared = shader.threads > 128 || shader.workgroup_bytes() <= 24 << 10;
            let is_filled = shader.threads <= 64 || 2 * queries > shader.tile() as usize;
            streams || (is_shared && is_filled && config.2 as usize <= keys.div_ceil(8).max(16))
        };
        let candidate = |&&(name, threads, keys): &&Config| Candidate {
            name: name.into(),
            knobs: [threads, keys, 1, 1, 1, 1, 1, 1],
        };
        let choice = Choice {
            family,
            kind: u32::from_le_bytes([
                formats[0] as u8,
                formats[1] as u8,
                (width / 8) as u8,
                (heads / kv_heads) as u8,
            ]),
            sizes: &[batch * heads, queries, keys].map(|size| size as u64),
            candidates: &configs.iter().map(candidate).collect::<Vec<_>>(),
            usual: configs.len(),
            default: configs.iter().position(suits).unwrap_or(0),
            trial: &|| trial::made_up(job.sizes, formats, job.causal),
        };
        let variant = (job.mask.is_some(), job.position.is_some(), fresh);
        Ok(planned(
            configs[choose(gpu, &choice, variant, |gpu, index| launch(gpu, &planned(configs[index])))],
        ))
    }

    /// How many heads a workgroup streams together, and into how many parts of about `part` keys it splits them.
    fn stream(gpu: &Gpu, sizes: Sizes, part: usize) -> (u32, usize) {
        let (sharing, enough) = (sizes.heads / sizes.kv_heads, 2 * multiprocessors(gpu) as usize);
        let most = sizes.keys.div_ceil(part).min(MOST_SPLITS);
        // Heads that go together read their keys once, but leave fewer workgroups.
        let fills = |together: &usize| {
            sharing.is_multiple_of(*together) && sizes.rows() / together * most >= enough / 2
        };
        let together = (2..=4).rev().find(fills).unwrap_or(1);
        (together as u32, (2 * enough / (sizes.rows() / together)).clamp(1, most))
    }
}
