//! The tests that only `cargo xtask test --slow` runs. Each takes many seconds on a software GPU, and mostly repeats a quicker one
//! on another profile or at a larger size.

/// Parts of the names of Rust tests.
pub(crate) const TESTS: &[&str] = &[
    // The same on the other profile is in the usual run.
    "embedding::real::agrees_on_the_baseline_profile",
    "every_configuration::baseline",
    "every_configuration_on_ragged_shapes::baseline",
    "every_configuration_on_vectors::baseline",
    "lazy_eager_and_reference_agree::gpu",
    "products_in_every_format::gpu",
    "random_graphs_match_finite_differences::gpu",
    "random_settings_with_gradients::baseline",
    "seams::products::gpu",
    "the_table_of_dtypes_is_true::baseline",
    // Long runs.
    "more_than_2_to_the_32_points",
    "tour::shrinks_to_fit_the_least_gpu",
];

/// Whole names of the browser step's tests.
pub(crate) const BROWSER_TESTS: &[&str] = &["pipelines_build"];
