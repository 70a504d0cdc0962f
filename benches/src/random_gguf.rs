//! GGUF files of real models' shapes with random weights, which are made up as they are read.

use std::{fmt, ops::Range};

use warpweft_models::{ModelFiles, Pending, Source};
use warpweft_tensor::{Quantization, f16};

/// The weights after which a matrix repeats: whole blocks, and no multiple of any row.
const PERIOD: usize = 32 * 65_537;

/// The spread of the weights, which keeps a deep network's values in range.
const SPREAD: f32 = 0.01;

/// Random blocks that hold `len` weights.
pub(crate) fn random_blocks(format: Quantization, len: usize) -> Vec<u8> {
    let (mut rng, mut bytes) =
        (fastrand::Rng::with_seed(1), vec![0; len / format.block_len() * format.block_bytes()]);
    rng.fill(&mut bytes);
    let halves = match format {
        Quantization::Q4K => &[0, 2][..],
        Quantization::Q6K => &[208],
        _ => &[0],
    };
    for block in bytes.chunks_exact_mut(format.block_bytes()) {
        for &at in halves {
            block[at..at + 2].copy_from_slice(&f16::from_f32((rng.f32() - 0.5) * SPREAD).to_le_bytes());
        }
    }
    bytes
}

/// A Llama's sizes.
#[derive(Clone, Copy)]
pub struct Shape {
    vocabulary: u64,
    hidden: u64,
    intermediate: u64,
    layers: u64,
    heads: u64,
    kv_heads: u64,
    /// Whether its matrices are Q4_0 with an output layer of their own, rather than f16 and tied.
    quantized: bool,
}

/// SmolLM2-135M in f16.
pub const SMOL_135M: Shape = Shape {
    vocabulary: 49152,
    hidden: 576,
    intermediate: 1536,
    layers: 30,
    heads: 9,
    kv_heads: 3,
    quantized: false,
};

/// Llama-2-7B in Q4_0.
pub const LLAMA_7B: Shape = Shape {
    vocabulary: 32000,
    hidden: 4096,
    intermediate: 11008,
    layers: 32,
    heads: 32,
    kv_heads: 32,
    quantized: true,
};

struct File {
    header: Vec<u8>,
    /// Where the norms' weights end, which are ones, and where the matrices do.
    ends: [u64; 2],
    /// What the matrices repeat.
    pattern: Vec<u8>,
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

impl Shape {
    /// The name and the sizes, innermost first, of each norm and then of each matrix.
    fn tensors(self) -> Vec<(String, Vec<u64>)> {
        let Self { vocabulary, hidden, intermediate: wide, .. } = self;
        let narrow = hidden / self.heads * self.kv_heads;
        let layer = [
            ("attn_norm", vec![hidden]),
            ("ffn_norm", vec![hidden]),
            ("attn_q", vec![hidden, hidden]),
            ("attn_k", vec![hidden, narrow]),
            ("attn_v", vec![hidden, narrow]),
            ("attn_output", vec![hidden, hidden]),
            ("ffn_gate", vec![hidden, wide]),
            ("ffn_up", vec![hidden, wide]),
            ("ffn_down", vec![wide, hidden]),
        ];
        let mut all = vec![
            ("output_norm".to_owned(), vec![hidden]),
            ("token_embd".to_owned(), vec![hidden, vocabulary]),
        ];
        all.extend(self.quantized.then(|| ("output".to_owned(), vec![hidden, vocabulary])));
        all.extend(
            (0..self.layers)
                .flat_map(|index| layer.clone().map(|(name, sizes)| (format!("blk.{index}.{name}"), sizes))),
        );
        all.sort_by_key(|(_, sizes)| sizes.len());
        all
    }

    /// The model, with the same weights each time.
    pub fn files(self) -> ModelFiles {
        let sizes = [
            ("context_length", 8192),
            ("embedding_length", self.hidden),
            ("feed_forward_length", self.intermediate),
            ("block_count", self.layers),
            ("attention.head_count", self.heads),
            ("attention.head_count_kv", self.kv_heads),
        ];
        let tensors = self.tensors();
        let mut header =
            [&b"GGUF\x03\0\0\0"[..], &(tensors.len() as u64).to_le_bytes(), &8u64.to_le_bytes()].concat();
        let mut key = |name: &str, kind: u32, value: &[u8]| {
            header.extend([&text(name)[..], &kind.to_le_bytes(), value].concat())
        };
        key("general.architecture", 8, &text("llama"));
        key("llama.attention.layer_norm_rms_epsilon", 6, &1e-5f32.to_le_bytes());
        sizes.iter().for_each(|(name, size)| key(&format!("llama.{name}"), 10, &size.to_le_bytes()));

        let mut ends = [0; 2];
        for (name, sizes) in tensors {
            let len: u64 = sizes.iter().product();
            let (kind, bytes) = match (sizes.len(), self.quantized) {
                (1, _) => (0u32, 4 * len),
                (_, false) => (1, 2 * len),
                (_, true) => (2, len / 32 * 18),
            };
            header.extend(
                text(&format!("{name}.weight")).into_iter().chain((sizes.len() as u32).to_le_bytes()),
            );
            header.extend(
                sizes
                    .iter()
                    .flat_map(|size| size.to_le_bytes())
                    .chain(kind.to_le_bytes())
                    .chain(u64::to_le_bytes(ends[1])),
            );
            ends = [ends[0] + if kind == 0 { bytes } else { 0 }, ends[1] + bytes];
        }
        header.resize(header.len().next_multiple_of(32), 0);

        let mut rng = fastrand::Rng::with_seed(1);
        let pattern = match self.quantized {
            true => random_blocks(Quantization::Q4_0, PERIOD),
            false => (0..PERIOD)
                .flat_map(|_| f16::from_f32((rng.f32() - 0.5) * 8.0 * SPREAD).to_le_bytes())
                .collect(),
        };
        ModelFiles::new(File { ends: ends.map(|end| end + header.len() as u64), header, pattern })
            .gguf("random.gguf")
    }
}

impl Source for File {
    fn size<'a>(&'a self, _: &'a str) -> Pending<'a, Option<u64>> {
        Box::pin(async { Ok(Some(self.ends[1])) })
    }

    fn read<'a>(&'a self, _: &'a str, Range { mut start, end }: Range<u64>) -> Pending<'a, Vec<u8>> {
        let (mut bytes, one) = (Vec::with_capacity((end - start) as usize), 1f32.to_le_bytes());
        while start < end {
            let run = match start.checked_sub(self.ends[0]) {
                Some(at) => &self.pattern[at as usize % self.pattern.len()..],
                None if (start as usize) < self.header.len() => &self.header[start as usize..],
                None => &one[start as usize % 4..],
            };
            let run = &run[..run.len().min((end - start) as usize)];
            bytes.extend_from_slice(run);
            start += run.len() as u64;
        }
        Box::pin(async { Ok(bytes) })
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("random weights")
    }
}
