//! The tests that only `cargo xtask test --slow` runs. Each takes many seconds on a software GPU.

/// Parts of the names of the workspace's tests.
pub(crate) const TESTS: &[&str] = &[
    // The same on the other profile is in the usual run.
    "embedding::real::agrees_on_the_baseline_profile",
    "every_configuration::baseline",
    "every_configuration_on_ragged_shapes::baseline",
    "every_configuration_on_vectors::gpu",
    "every_variant_agrees::baseline",
    "lazy_eager_and_reference_agree::gpu",
    "products_in_every_format::gpu",
    "random_graphs_match_finite_differences::gpu",
    "random_settings_with_gradients::baseline",
    "seams::products::gpu",
    "values_and_gradients_are_pytorchs::baseline",
    // The same on the CPU is in the usual run.
    "snapshots::gpu",
    "the_table_of_dtypes_is_true::baseline",
    "the_table_of_dtypes_is_true::gpu",
    // Long runs.
    "memory_stays_flat",
    "more_than_2_to_the_32_points",
    "the_network_learns_alike_on_both_devices",
    "tour::shrinks_to_fit_the_least_gpu",
];

/// The same for the cooperative step, which keeps a plain product, one with an epilogue, and attention.
pub(crate) const COOPERATIVE_TESTS: &[&str] =
    &["convolutions", "every_layout", "joined_heads", "quantised_weights", "ragged_factors"];

/// Whole names of the browser step's tests.
pub(crate) const BROWSER_TESTS: &[&str] = &["pipelines_build"];
