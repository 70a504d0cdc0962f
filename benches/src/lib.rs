//! The benchmark cases, shared by the criterion benches and by `warpweft-bench`.
//!
//! Every case goes through the public API with default settings, on random data, and checks its output.

mod attention;
mod case;
mod ceilings;
mod decoding;
mod formulas;
mod growth;
mod heap;
mod layers;
mod matmul;
mod memory_bound;
mod model;
mod plots;
mod primitives;
mod random_gguf;
mod shapes;
mod sweep;
mod weights;

pub use case::{Case, Failure};
pub use growth::growth;
pub use matmul::Gemm;
pub use model::{minilm_inputs, random_minilm, uploaded_minilm};
use plots::Way;
use primitives::Keys;
pub use primitives::sweep_primitives;
pub use random_gguf::{LLAMA_7B, SMOL_135M};
pub use shapes::sweep_tiles;
pub use sweep::sweep_shapes;
use warpweft_expr::Tier;
use warpweft_tensor::{
    DType::{F16, F32, F64},
    Device, Quantization,
};

/// Prepares a case's inputs on a device.
pub type Setup = fn(&Device) -> Result<Case, Failure>;

/// Every case, by name. After a slash comes the name of another way to do it, which is reported as a peer.
pub const CASES: &[(&str, Setup)] = &[
    ("add", memory_bound::add),
    ("fused_chain", memory_bound::fused_chain),
    ("sum", |device| memory_bound::sum(device, None)),
    ("sum_rows", |device| memory_bound::sum(device, Some(1))),
    ("sum_columns", |device| memory_bound::sum(device, Some(0))),
    ("softmax", memory_bound::softmax),
    ("layer_norm", memory_bound::layer_norm),
    ("transpose", memory_bound::transpose),
    ("small_ops", matmul::chain),
    ("gemm_f32", |device| Gemm::new([1, 4096, 4096, 4096], F32).case(device)),
    ("gemm_f32_nt", |device| Gemm::new([1, 4096, 4096, 4096], F32).transposed().case(device)),
    ("gemm_f32_1024", |device| Gemm::new([1, 1024, 1024, 1024], F32).case(device)),
    ("gemm_f32_ragged", |device| Gemm::new([1, 4095, 4093, 4097], F32).case(device)),
    ("gemm_f32_batched", |device| Gemm::new([768, 128, 64, 128], F32).case(device)),
    ("gemm_f32_skinny", |device| Gemm::new([1, 16, 4096, 4096], F32).case(device)),
    ("gemv_f32", |device| Gemm::new([1, 1, 4096, 14336], F32).transposed().case(device)),
    ("gemm_f16", |device| Gemm::new([1, 4096, 4096, 4096], F16).case(device)),
    ("gemm_f16_ragged", |device| Gemm::new([1, 4095, 4093, 4097], F16).case(device)),
    ("gemm_f64", |device| Gemm::new([1, 2048, 2048, 2048], F64).case(device)),
    ("conv_f32", |device| layers::convolution(device, F32, 128)),
    ("conv_f16", |device| layers::convolution(device, F16, 128)),
    ("conv_depthwise", |device| layers::convolution(device, F32, 1)),
    ("conv_weight_gradient", layers::weight_gradient),
    ("max_pool", layers::max_pool),
    ("argsort", |device| layers::argsort(device, false)),
    ("argsort_rows", |device| layers::argsort(device, true)),
    ("argmax_rows", layers::argmax),
    ("index_add", layers::index_add),
    ("reduce_u32", |device| primitives::reduce(device, 26)),
    ("reduce_u32_2p10", |device| primitives::reduce(device, 10)),
    ("reduce_u32_2p14", |device| primitives::reduce(device, 14)),
    ("reduce_u32_2p18", |device| primitives::reduce(device, 18)),
    ("reduce_u32_2p22", |device| primitives::reduce(device, 22)),
    ("reduce_u32_2p28", |device| primitives::reduce(device, 28)),
    ("scan_u32", |device| primitives::scan(device, 26)),
    ("scan_u32_2p10", |device| primitives::scan(device, 10)),
    ("scan_u32_2p14", |device| primitives::scan(device, 14)),
    ("scan_u32_2p18", |device| primitives::scan(device, 18)),
    ("scan_u32_2p22", |device| primitives::scan(device, 22)),
    ("scan_u32_2p28", |device| primitives::scan(device, 28)),
    ("sort_keys", |device| primitives::sort_keys(device, 26, Keys::Random)),
    ("sort_keys_2p10", |device| primitives::sort_keys(device, 10, Keys::Random)),
    ("sort_keys_2p14", |device| primitives::sort_keys(device, 14, Keys::Random)),
    ("sort_keys_2p18", |device| primitives::sort_keys(device, 18, Keys::Random)),
    ("sort_keys_2p22", |device| primitives::sort_keys(device, 22, Keys::Random)),
    ("sort_keys_2p28", |device| primitives::sort_keys(device, 28, Keys::Random)),
    ("sort_keys_skewed", |device| primitives::sort_keys(device, 26, Keys::Skewed)),
    ("sort_keys_equal", |device| primitives::sort_keys(device, 26, Keys::Equal)),
    ("sort_keys_sorted", |device| primitives::sort_keys(device, 26, Keys::Sorted)),
    ("sort_pairs", primitives::sort_pairs),
    ("scan_f32", primitives::scan_floats),
    ("compact_u32", primitives::compact),
    ("top_100", primitives::top),
    ("formula_edit", |device| formulas::edit(device, None)),
    ("formula_edit/recompile", |device| formulas::edit(device, Some(Tier::Compiled))),
    ("formula_frame", |device| formulas::frame(device, None)),
    ("formula_frame/interpreter", |device| formulas::frame(device, Some(Tier::Interpreted))),
    ("formula_interpreted", |device| formulas::gradient(device, Some(Tier::Interpreted))),
    ("formula_compiled", |device| formulas::gradient(device, None)),
    ("prospero_1024", |device| shapes::prospero(device, 1024)),
    ("prospero_4096", |device| shapes::prospero(device, 4096)),
    ("heatmap_host", |device| plots::heatmap_host(device, Way::Gpu)),
    ("heatmap_host/gpu_cold", |device| plots::heatmap_host(device, Way::ColdGpu)),
    ("heatmap_host/gpu_resident", |device| plots::heatmap_host(device, Way::Resident)),
    ("heatmap_host/cpu_simd", |device| plots::heatmap_host(device, Way::Cpu)),
    ("heatmap_host/cpu_scalar", |device| plots::heatmap_host(device, Way::Scalar)),
    ("heatmap_png", |device| plots::heatmap_png(device, Way::Gpu)),
    ("heatmap_png_cpu", |device| plots::heatmap_png(device, Way::Cpu)),
    ("scatter_resident", |device| plots::scatter(device, Way::Resident)),
    ("scatter_cpu", |device| plots::scatter(device, Way::Cpu)),
    ("line_resident", |device| plots::line(device, Way::Resident)),
    ("line_cpu", |device| plots::line(device, Way::Cpu)),
    ("batch_png", |device| plots::batch_png(device, Way::Gpu, true)),
    ("batch_png/one_by_one", |device| plots::batch_png(device, Way::Gpu, false)),
    ("batch_png/cpu_simd", |device| plots::batch_png(device, Way::Cpu, true)),
    ("minilm_b1", |device| model::minilm(device, 1)),
    ("minilm_b64", |device| model::minilm(device, 64)),
    ("attention_f32", |device| attention::case(device, F32, false)),
    ("attention_f16", |device| attention::case(device, F16, false)),
    ("attention_f16_causal", |device| attention::case(device, F16, true)),
    ("gemv_q4", |device| weights::products(device, Quantization::Q4_0, 1)),
    ("gemv_q4/copy", weights::copies),
    ("gemv_q4_k", |device| weights::products(device, Quantization::Q4K, 1)),
    ("gemv_q6_k", |device| weights::products(device, Quantization::Q6K, 1)),
    ("gemm_q4", |device| weights::products(device, Quantization::Q4_0, 512)),
    ("decode_135m", |device| decoding::token(device, SMOL_135M)),
    ("decode_7b_q4", |device| decoding::token(device, LLAMA_7B)),
    ("prompt_7b_q4", |device| decoding::prompt(device, LLAMA_7B)),
    ("resnet50_b32", model::resnet),
    ("ceiling_fma", |device| ceilings::threads(device, false)),
    ("ceiling_fma_fed", |device| ceilings::threads(device, true)),
    ("ceiling_matrix", |device| ceilings::matrices(device, None)),
    ("ceiling_matrix_staged", |device| ceilings::matrices(device, Some(32))),
    ("ceiling_matrix_deep", |device| ceilings::matrices(device, Some(64))),
    ("ceiling_scores", ceilings::scores),
    ("ceiling_dispatch", ceilings::dispatches),
    ("cpu_add", memory_bound::add),
    ("cpu_fused_chain", memory_bound::fused_chain),
    ("cpu_gelu", memory_bound::gelu),
    ("cpu_sum", |device| memory_bound::sum(device, None)),
    ("cpu_sum_rows", |device| memory_bound::sum(device, Some(1))),
    ("cpu_sum_columns", |device| memory_bound::sum(device, Some(0))),
    ("cpu_softmax", memory_bound::softmax),
    ("cpu_layer_norm", memory_bound::layer_norm),
    ("cpu_transpose", memory_bound::transpose),
    ("cpu_argmax_rows", layers::argmax),
    ("cpu_argsort_rows", |device| layers::argsort(device, true)),
    ("cpu_index_add", layers::index_add),
    ("cpu_small_ops", matmul::chain),
    ("cpu_small_adds", memory_bound::chain),
    ("cpu_gemm_f32", |device| Gemm::new([1, 2048, 2048, 2048], F32).case(device)),
    ("cpu_gemm_f16", |device| Gemm::new([1, 2048, 2048, 2048], F16).case(device)),
    ("cpu_gemm_batched", |device| Gemm::new([768, 128, 64, 128], F32).case(device)),
    ("cpu_gemv_f32", |device| Gemm::new([1, 1, 4096, 14336], F32).transposed().case(device)),
    ("cpu_gemv_q4", |device| weights::products(device, Quantization::Q4_0, 1)),
    ("cpu_conv_f32", |device| layers::convolution(device, F32, 128)),
    ("cpu_conv_depthwise", |device| layers::convolution(device, F32, 1)),
    ("cpu_max_pool", layers::max_pool),
    ("cpu_minilm", |device| model::minilm(device, 1)),
];

/// Why `case` cannot run on `device`, if it cannot.
pub fn obstacle(case: &str, device: &Device) -> Option<String> {
    shapes::missing_input(case).or_else(|| ceilings::obstacle(case, device))
}
