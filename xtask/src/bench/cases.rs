//! What each benchmark case computes, in the order that the report lists them.

/// The work of one repetition, from which the report derives a throughput.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// The least traffic that the result needs: each input read once and the output written once.
    Bytes(u64),
    Flops(u64),
    /// So many of the named things.
    Items(u64, &'static str),
}

pub(super) struct Case {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) work: Work,
}

const fn case(name: &'static str, description: &'static str, work: Work) -> Case {
    Case { name, description, work }
}

/// `count` passes over 2^26 values of f32, which is also 16384×4096.
const fn passes(count: u64) -> Work {
    Work::Bytes(count * 4 * (1 << 26))
}

const fn cpu_passes(count: u64) -> Work {
    Work::Bytes(count * 4 * (1 << 24))
}

const fn items(power: u32) -> Work {
    Work::Items(1 << power, "items")
}

const fn gemm(m: u64, k: u64, n: u64) -> Work {
    Work::Flops(2 * m * k * n)
}

/// Eight matrices of 14336×4096, with `bytes` for each 256 weights.
const fn blocks(bytes: u64) -> Work {
    Work::Bytes(8 * 14336 * 16 * bytes)
}

const IMAGE_BYTES: u64 = 4 * 32 * 128 * 56 * 56;
const CONVOLUTION: Work = gemm(128, 128 * 9, 32 * 56 * 56);
const ATTENTION: Work = gemm(2 * 64 * 2048, 64, 2048);
const FIELD: Work = Work::Items(1920 * 1080, "points");
const CELLS: Work = Work::Items(2000 * 2000, "cells");
const POINTS: Work = Work::Items(100_000_000, "points");
const GRADIENTS: Work = Work::Items(1 << 24, "points");

const CASES: &[Case] = &[
    case("add", "two f32 vectors of 2^26", passes(3)),
    case("fused_chain", "`tanh(x*y + x)*y + 1` on 2^26 f32", passes(3)),
    case("sum", "2^26 f32", passes(1)),
    case("sum_rows", "16384×4096 f32, along the last axis", passes(1)),
    case("sum_columns", "16384×4096 f32, along the first axis", passes(1)),
    case("softmax", "16384×4096 f32, along the last axis", passes(2)),
    case("layer_norm", "16384×4096 f32, with weight and bias", passes(2)),
    case("transpose", "16384×4096 f32, made contiguous", passes(2)),
    case("small_ops", "1000 dependent 64×64 f32 matmuls, one wait", Work::Items(1000, "matmuls")),
    case("gemm_f32", "4096 square", gemm(4096, 4096, 4096)),
    case("gemm_f32_nt", "4096 square, B transposed", gemm(4096, 4096, 4096)),
    case("gemm_f32_1024", "1024 square", gemm(1024, 1024, 1024)),
    case("gemm_f32_ragged", "4095×4093 by 4093×4097", gemm(4095, 4093, 4097)),
    case("gemm_f32_batched", "768 of 128×64 by 64×128", gemm(768 * 128, 64, 128)),
    case("gemm_f32_skinny", "16×4096 by 4096×4096", gemm(16, 4096, 4096)),
    case("gemv_f32", "1×4096 by 4096×14336, stored transposed", Work::Bytes(4 * 4096 * 14336)),
    case("gemm_f16", "4096 square, f16", gemm(4096, 4096, 4096)),
    case("gemm_f16_ragged", "4095×4093 by 4093×4097, f16", gemm(4095, 4093, 4097)),
    case("gemm_f64", "2048 square, f64; the check rounds ours to f32", gemm(2048, 2048, 2048)),
    case("conv_f32", "32×128×56×56 under 128 3×3 filters, padding 1", CONVOLUTION),
    case("conv_f16", "the same in f16", CONVOLUTION),
    case("conv_depthwise", "the same in f32, a filter for each channel", Work::Bytes(2 * IMAGE_BYTES)),
    case("conv_weight_gradient", "the gradient of `conv_f32`'s weights", CONVOLUTION),
    case("max_pool", "those images by 3×3 windows, stride 2", Work::Bytes(IMAGE_BYTES * 5 / 4)),
    case("argsort", "2^26 f32, stable, giving values and indices", items(26)),
    case("argsort_rows", "the same for each row of 16384×4096", items(26)),
    case("argmax_rows", "16384×4096 f32, along the last axis", passes(1)),
    case("index_add", "65536 rows of 512 f32 into 32768; ours is repeatable", passes(1)),
    case("reduce_u32", "sum of 2^26 u32", items(26)),
    case("reduce_u32_2p10", "2^10", items(10)),
    case("reduce_u32_2p14", "2^14", items(14)),
    case("reduce_u32_2p18", "2^18", items(18)),
    case("reduce_u32_2p22", "2^22", items(22)),
    case("reduce_u32_2p28", "2^28", items(28)),
    case("scan_u32", "exclusive sum of 2^26 u32", items(26)),
    case("scan_u32_2p10", "2^10", items(10)),
    case("scan_u32_2p14", "2^14", items(14)),
    case("scan_u32_2p18", "2^18", items(18)),
    case("scan_u32_2p22", "2^22", items(22)),
    case("scan_u32_2p28", "2^28", items(28)),
    case("sort_keys", "2^26 random u32", items(26)),
    case("sort_keys_2p10", "2^10", items(10)),
    case("sort_keys_2p14", "2^14", items(14)),
    case("sort_keys_2p18", "2^18", items(18)),
    case("sort_keys_2p22", "2^22", items(22)),
    case("sort_keys_2p28", "2^28", items(28)),
    case("sort_keys_skewed", "2^26 u32, each bit set one time in 16", items(26)),
    case("sort_keys_equal", "2^26 equal u32", items(26)),
    case("sort_keys_sorted", "2^26 u32 already in order", items(26)),
    case("sort_pairs", "2^26 random u32 with u32 values", items(26)),
    case("scan_f32", "inclusive sum of 2^26 f32; ours is repeatable", items(26)),
    case("compact_u32", "2^26 u32 by u32 flags, half kept", items(26)),
    case("top_100", "the largest 100 of 2^26 f32, in order, with indices", items(26)),
    case("formula_edit", "new text of about 60 ops to a finished 1920×1080 field", FIELD),
    case("formula_frame", "that field again, with the formula unchanged", FIELD),
    case("formula_interpreted", "that formula and its gradient at 2^24 points, interpreted", GRADIENTS),
    case("formula_compiled", "the same, once the formula has been compiled", GRADIENTS),
    case("prospero_1024", "the mask of Fidget's `prospero.vm` at 1024×1024", Work::Items(1 << 20, "pixels")),
    case("prospero_4096", "the same at 4096×4096", Work::Items(1 << 24, "pixels")),
    case("heatmap_host", "2000×2000 f32 on the host to 2000×2000 RGBA on the host, through the GPU", CELLS),
    case("heatmap_png", "the same data to an 800×600 PNG with axes and a colour bar, through the GPU", CELLS),
    case("heatmap_png_cpu", "the same on the CPU path", CELLS),
    case("scatter_resident", "10^8 normal points on the GPU to a shaded 1920×1080 texture", POINTS),
    case(
        "scatter_cpu",
        "10^8 normal points on the host to a shaded 1920×1080 image, on the CPU path",
        POINTS,
    ),
    case("line_resident", "a walk of 10^8 steps on the GPU to a 1920×1080 texture", POINTS),
    case("line_cpu", "the same on the host, on the CPU path", POINTS),
    case(
        "batch_png",
        "64 plots of four kinds from host data to 800×600 PNGs, through the GPU",
        Work::Items(64, "plots"),
    ),
    case("minilm_b1", "all-MiniLM-L6-v2's shape, 1×128 tokens, f32", Work::Items(128, "tokens")),
    case("minilm_b64", "all-MiniLM-L6-v2's shape, 64×128 tokens, f32", Work::Items(64 * 128, "tokens")),
    case("attention_f32", "4×16×2048×64, not causal", ATTENTION),
    case("attention_f16", "the same in f16", ATTENTION),
    case("attention_f16_causal", "the same, causal, which is half the work", gemm(64 * 2048, 64, 2048)),
    case(
        "gemv_q4",
        "a vector by each of 8 Q4_0 matrices of 14336×4096; `copy` moves as many bytes",
        blocks(144),
    ),
    case("gemv_q4_k", "the same in Q4_K", blocks(144)),
    case("gemv_q6_k", "the same in Q6_K", blocks(210)),
    case("gemm_q4", "512 f16 vectors by each of those Q4_0 matrices", gemm(8 * 512, 4096, 14336)),
    case(
        "decode_135m",
        "a greedy token after 256, read back; SmolLM2-135M's shape in f16",
        Work::Items(1, "tokens"),
    ),
    case("decode_7b_q4", "the same for Llama-2-7B's shape in Q4_0", Work::Items(1, "tokens")),
    case("prompt_7b_q4", "that model's first token after a new prompt of 2048", Work::Items(2048, "tokens")),
    case("resnet50_b32", "ResNet-50, 32×3×224×224, f32", Work::Items(32, "images")),
    case(
        "compile_parallel",
        "32 GEMM pipelines, precompiled into an empty cache",
        Work::Items(32, "pipelines"),
    ),
    case("compile_warm", "the same from that cache, in a new process", Work::Items(32, "pipelines")),
    case(
        "first_inference",
        "the first run of `minilm_b1` in a new process; precompiling comes before, and is [not counted](#starting-up)",
        Work::Items(128, "tokens"),
    ),
    case(
        "first_text",
        "likewise SmolLM2-135M's shape, to the first token after 32",
        Work::Items(32, "tokens"),
    ),
    case("first_vision", "likewise ViT-B/16 on one image", Work::Items(1, "images")),
    case("first_audio", "likewise Whisper tiny, for 32 tokens", Work::Items(32, "tokens")),
    case("first_clip", "likewise CLIP ViT-B/32 on one image and two texts", Work::Items(1, "images")),
    case("cpu_add", "two f32 vectors of 2^24", cpu_passes(3)),
    case("cpu_fused_chain", "`tanh(x*y + x)*y + 1` on 2^24 f32", cpu_passes(3)),
    case("cpu_gelu", "GELU by tanh on 2^24 f32", cpu_passes(2)),
    case("cpu_sum", "2^24 f32", cpu_passes(1)),
    case("cpu_sum_rows", "4096×4096 f32, along the last axis", cpu_passes(1)),
    case("cpu_sum_columns", "the same along the first", cpu_passes(1)),
    case("cpu_softmax", "4096×4096 f32, along the last axis", cpu_passes(2)),
    case("cpu_layer_norm", "the same, with weight and bias", cpu_passes(2)),
    case("cpu_transpose", "the same, made contiguous", cpu_passes(2)),
    case("cpu_argmax_rows", "the same, along the last axis", cpu_passes(1)),
    case("cpu_argsort_rows", "the same, giving values and indices", items(24)),
    case("cpu_index_add", "65536 rows of 512 f32 into 32768", passes(1)),
    case("cpu_small_ops", "1000 dependent 64×64 f32 matmuls", Work::Items(1000, "matmuls")),
    case("cpu_small_adds", "1000 dependent sums of 256 f32, each computed alone", Work::Items(1000, "sums")),
    case("cpu_gemm_f32", "2048 square", gemm(2048, 2048, 2048)),
    case("cpu_gemm_f16", "2048 square, f16", gemm(2048, 2048, 2048)),
    case("cpu_gemm_batched", "768 of 128×64 by 64×128, f32", gemm(768 * 128, 64, 128)),
    case("cpu_gemv_f32", "1×4096 by 4096×14336, stored transposed", Work::Bytes(4 * 4096 * 14336)),
    case("cpu_gemv_q4", "a vector by each of 8 Q4_0 matrices of 14336×4096", blocks(144)),
    case("cpu_conv_f32", "8×128×56×56 under 128 3×3 filters, padding 1", gemm(128, 128 * 9, 8 * 56 * 56)),
    case("cpu_conv_depthwise", "the same, a filter for each channel", Work::Bytes(IMAGE_BYTES / 2)),
    case("cpu_max_pool", "those images by 3×3 windows, stride 2", Work::Bytes(IMAGE_BYTES * 5 / 16)),
    case("cpu_minilm", "all-MiniLM-L6-v2's shape, 1×128 tokens, f32", Work::Items(128, "tokens")),
    case(
        "ceiling_fma",
        "`gemm_f32`'s multiply-adds, on factors that stay in registers",
        gemm(4096, 4096, 4096),
    ),
    case("ceiling_fma_fed", "the same, on factors read from workgroup memory", gemm(4096, 4096, 4096)),
    case(
        "ceiling_matrix",
        "`gemm_f16`'s matrix instructions, on factors in workgroup memory",
        gemm(4096, 4096, 4096),
    ),
    case(
        "ceiling_matrix_staged",
        "the same, with those written from registers at each step",
        gemm(4096, 4096, 4096),
    ),
    case(
        "ceiling_matrix_deep",
        "the same, with steps twice as deep: 40 KiB a workgroup",
        gemm(4096, 4096, 4096),
    ),
    case("ceiling_scores", "`attention_f16`'s two products, with no softmax between", ATTENTION),
    case("ceiling_dispatch", "1000 empty dispatches, each after the last", Work::Items(1000, "dispatches")),
];

pub(super) fn find(name: &str) -> Option<&'static Case> {
    CASES.iter().find(|case| case.name == name)
}

/// A key that sorts known cases in the table's order and others after them.
pub(super) fn rank(name: &str) -> usize {
    CASES.iter().position(|case| case.name == name).unwrap_or(CASES.len())
}
