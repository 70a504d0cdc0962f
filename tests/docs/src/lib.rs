//! Runs the code in the READMEs and the manual as doc tests.

/// Makes doc tests of each page.
macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        struct $name;
    )*};
}

pages! {
    Readme "README.md"
    ExprReadme "crates/expr/README.md"
    GpuRuntimeReadme "crates/gpu-runtime/README.md"
    IoReadme "crates/io/README.md"
    KernelsReadme "crates/kernels/README.md"
    ModelsReadme "crates/models/README.md"
    PrimitivesReadme "crates/primitives/README.md"
    ShaderCacheReadme "crates/shader-cache/README.md"
    TensorReadme "crates/tensor/README.md"
    VizReadme "crates/viz/README.md"
    Cache "docs/cache.md"
    Crates "docs/crates.md"
    Evaluating "docs/evaluating.md"
    Formulas "docs/formulas.md"
    Gradients "docs/gradients.md"
    Language "docs/language.md"
    ModelFiles "docs/model-files.md"
    Models "docs/models.md"
    Plots "docs/plots.md"
    Porting "docs/porting.md"
    Primitives "docs/primitives.md"
    Runtime "docs/runtime.md"
    Shapes "docs/shapes.md"
    Speech "docs/speech.md"
    Tables "docs/tables.md"
    Tensors "docs/tensors.md"
    Tuning "docs/tuning.md"
    Vision "docs/vision.md"
    ShadersReadme "shaders/README.md"
}
