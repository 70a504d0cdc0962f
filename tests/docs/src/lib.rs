//! Runs the code in the README and the manual as doc tests.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/models.md")]
struct Models;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/model-files.md")]
struct ModelFiles;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/language.md")]
struct Language;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/vision.md")]
struct Vision;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/speech.md")]
struct Speech;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/plots.md")]
struct Plots;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/primitives.md")]
struct Primitives;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
struct Runtime;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/shapes.md")]
struct Shapes;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tensors.md")]
struct Tensors;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/gradients.md")]
struct Gradients;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/formulas.md")]
struct Formulas;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tables.md")]
struct Tables;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/evaluating.md")]
struct Evaluating;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/porting.md")]
struct Porting;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/cache.md")]
struct Cache;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tuning.md")]
struct Tuning;
