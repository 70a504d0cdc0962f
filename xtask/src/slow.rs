//! The tests that only `cargo xtask test --slow` runs. Each takes many seconds on a software GPU.

/// Parts of the names of the workspace's tests.
pub(crate) const TESTS: &[&str] = &[
    // The same on the other profile is in the usual run.
    "a_million_unread_steps::gpu",
    "a_replayed_pick_is_that_of_a_new_decoder::baseline",
    "embedding::real::agrees_on_the_baseline_profile",
    "attention::every_configuration::baseline",
    "every_configuration_on_ragged_shapes::baseline",
    "every_configuration_on_vectors::gpu",
    "every_op_reads_scattered_input::gpu",
    "every_variant_agrees::baseline",
    "greedy_replies_agree::baseline",
    "lazy_eager_and_reference_agree::gpu",
    "matmul::layouts::baseline",
    "products_in_every_format::gpu",
    "random_graphs_match_finite_differences::gpu",
    "random_settings_with_gradients::baseline",
    "reduce::any_set_of_axes::baseline",
    "reduce::every_dtype::gpu",
    "seams::products::gpu",
    "seams::reductions_and_rows::gpu",
    "seams::sorts_and_windows::gpu",
    "seams::views_and_copies::gpu",
    "unary::every_half::gpu",
    "values_and_gradients_are_pytorchs::baseline",
    "weights_span_bindings::gpu",
    // The same on the CPU is in the usual run.
    "snapshots::gpu",
    "the_table_of_dtypes_is_true::baseline",
    "the_table_of_dtypes_is_true::gpu",
    // Long runs.
    "a_long_soak",
    "convolution::every_configuration",
    "large_ragged_factors::gpu",
    "many_texts_fit_a_small_device",
    "matmul_conv_scan_and_sort_are_tuned",
    "more_than_2_to_the_32_points",
    "on_recorded_timings_both_searches",
    "the_network_learns_alike_on_both_devices",
    "the_tiles_that_only_a_tuner_picks",
    "tour::shrinks_to_fit_the_least_gpu",
];

/// The same for the cooperative step, which keeps a plain product, one with an epilogue, and attention.
pub(crate) const COOPERATIVE_TESTS: &[&str] =
    &["a_mask_of", "convolutions", "every_layout", "joined_heads", "quantised_weights", "ragged_factors"];

/// Whole names of the browser step's tests.
pub(crate) const BROWSER_TESTS: &[&str] = &["pipelines_build"];

/// The arguments that make a test program leave out `names`.
pub(crate) fn skips<'a>(names: &[&'a str]) -> Vec<&'a str> {
    names.iter().flat_map(|name| ["--skip", name]).collect()
}
