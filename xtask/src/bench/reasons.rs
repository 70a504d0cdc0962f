//! Why a case is slower than a peer, or a shape than its neighbour. A test finds one for every stored row that needs it.

/// Whole names of cases, or their beginnings before a `*`.
const LOSSES: &[(&[&str], &str)] = &[
    (
        &["gemm_f32*"],
        "The kernel runs at [the rate of a register tile fed from workgroup memory](#what-limits-the-kernels). \
         A small or ragged product also leaves a part of its last round of tiles empty.",
    ),
    (
        &["conv_f32", "conv_f16"],
        "These are the matmul kernels, which are behind CUDA's to begin with. Convolution adds a copy that puts \
         channels last and an address to work out for each load, so it is further from their ceilings than they are.",
    ),
    (
        &["gemm_f16", "attention_f16*"],
        "CUDA has [matrix instructions and copies that WGSL cannot reach](#what-limits-the-kernels).",
    ),
    (&["gemm_f64"], "cuBLAS multiplies doubles on the matrix units, which wgpu offers for no such type."),
    (
        &["conv_weight_gradient"],
        "Ours is a direct sum on the same tiles as `conv_f32`. cuDNN chooses another algorithm, whose error is \
         over 30 times ours.",
    ),
    (
        &["argsort_rows"],
        "A row is sorted by a bitonic network in one workgroup. It needs no scratch memory, but does more work \
         than a radix sort at this length.",
    ),
    (
        &["sum", "argmax_rows", "reduce_u32", "sort_keys_equal"],
        "The gap is under a fifth, and its cause is not known.",
    ),
    (
        &["reduce_u32_2p*", "scan_u32_2p*", "sort_keys_2p10"],
        "The time is that of recording and of the barriers between a few dispatches, not of the data. CUB \
         launches more cheaply, and sorts a small array in one kernel.",
    ),
    (
        &["formula_frame"],
        "Each frame is waited for, so the time is mostly that of one submit and one wait, which cost more through \
         wgpu and Vulkan than through CUDA.",
    ),
    (
        &["cpu_small_adds"],
        "Each addition is tiny and is computed alone. A node of the lazy graph costs about 1.5 µs, which fusion \
         repays only on chains or larger tensors.",
    ),
];

/// Parts of names. The first reason that fits holds.
const CLIFFS: &[(&[&str], &str)] = &[
    (
        &["262144 + 262144", "1024 + 1024", "256×256 by 256×256", "1000×1000 by"],
        "Too small to fill the GPU for long: recording and dispatching alone take a few microseconds.",
    ),
    (
        &["f16 transposed", "u8 transposed", "u8 permuted", "f16, two side by side", "f16 layer norm"],
        "WGSL has no 8-bit stores, and the baseline has no 16-bit ones. Where threads share a word, as in ragged \
         rows, they write it by atomics or gather it an element at a time.",
    ),
    (&["i64 transposed"], "A tile of 64-bit values does not fit the baseline's 16 KiB of workgroup memory."),
    (
        &["reflected by 1", "f32, two side by side", "×3, index_select", "bilinear"],
        "Each element has an address of its own to work out, and moves alone where its neighbour's move four at a \
         time. Reflecting and resizing pick along one axis after another.",
    ),
    (
        &["count of a mask", "×10, argmax"],
        "Bound by the arithmetic on each element, not by its bytes: a mask has four in a word, and argmax \
         compares a key and a position.",
    ),
    (
        &["variance", "logsumexp", "norms: "],
        "The input is read more than once: for the mean or the maximum, and then about it. Only a row that fits a \
         team's registers is normalised in one pass.",
    ),
    (
        &["running sums: "],
        "A scan runs along contiguous rows, so any other axis is transposed before and after. Rows of 3 restart \
         the sum within every vector.",
    ),
    (
        &["64×262144, argsort", "333×50257, argsort"],
        "Rows over 4,096 are sorted together by value, and then stably by row.",
    ),
    (
        &["4096×4096, argsort"],
        "Such a row and its positions do not fit the baseline's workgroup memory, so it is sorted as a longer row \
         is.",
    ),
    (
        &["index_add"],
        "Its indices are sorted first, so that sums of floats repeat bit for bit. With one value an index, that \
         sort is nearly all the work.",
    ),
    (
        &["3×3 by 3×3", "4×4 by 4×4", "4000000×3 by"],
        "Too small for a tile, these are a fused product and sum, which works out two addresses for each term.",
    ),
    (
        &["f16 products: 2047×", "f16 products: 513×", "f16 products: 1×4093", "f16 products: 384 of"],
        "Ragged rows of halves cannot be loaded 16 bytes at a time. For matrix units they are first copied into \
         aligned rows, and the tiles at the edges are partly empty.",
    ),
    (
        &["4096×1 by", "4096×17 by"],
        "K is shorter than a step or two, so a tile is set up and written for very little arithmetic.",
    ),
    (
        &["products: "],
        "A side is short or just past a multiple of a tile, so much of each tile is padding, or there are too few \
         tiles and K is split.",
    ),
    (
        &["under 64×3×7×7", "under 16×16×3×3", "under 128×4×3×3"],
        "Few filters or channels in a group leave tiles partly empty, and the copy that puts channels last is \
         shared by little arithmetic.",
    ),
    (
        &["under 3×32×3×3", "under 128×1×7×7", "under 1×1×5×5"],
        "The direct kernel loads a value for every few multiply-adds, where a tile reuses each many times.",
    ),
    (
        &["heads of 256"],
        "A head this wide does not fit the matrix units' workgroup memory, and runs on the register kernel.",
    ),
    (
        &["attention: "],
        "Few queries or few keys leave a block partly empty, and its set-up is shared by few steps.",
    ),
];

/// The reason for a loss in `case`, with its place among the reasons.
pub(super) fn of_loss(case: &str) -> Option<(usize, &'static str)> {
    find(LOSSES, |name| name.strip_suffix('*').map_or(name == case, |start| case.starts_with(start)))
}

/// The same for a shape of the sweep.
pub(super) fn of_cliff(shape: &str) -> Option<(usize, &'static str)> {
    find(CLIFFS, |part| shape.contains(part))
}

fn find(reasons: &[(&[&str], &'static str)], fits: impl Fn(&str) -> bool) -> Option<(usize, &'static str)> {
    let place = reasons.iter().position(|(names, _)| names.iter().any(|name| fits(name)))?;
    Some((place, reasons[place].1))
}
