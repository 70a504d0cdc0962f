//! Sentence embeddings.

use js_sys::{Array, Float32Array, Promise};
use warpweft_models::Embedder as Inner;
use warpweft_tensor::{Device, Tensor};
use warpweft_web::{
    argument::{Options, argument},
    failure::promise,
    opening::Opened,
};
use wasm_bindgen::prelude::*;

use crate::loading::{Loading, describe};

#[wasm_bindgen]
pub struct Embedder(Inner, Opened);

#[wasm_bindgen(js_name = loadEmbedder)]
pub fn load_embedder(source: JsValue, options: JsValue) -> Promise {
    promise(|| {
        let (source, loading) = (
            argument("loadEmbedder", "source", &source)?,
            Options::read("loadEmbedder", &options, Loading::read)?,
        );
        Ok(async move {
            loading.load(source, Inner::load_async).await.map(|(inner, opened)| Embedder(inner, opened))
        })
    })
}

/// The cosine of each pair of rows. There are few, and they are on the host.
fn cosines(vectors: Vec<Vec<f32>>, width: usize) -> warpweft_tensor::Result<Tensor> {
    let rows = Tensor::from_vec(vectors.concat(), [vectors.len(), width], &Device::cpu())?;
    let units = rows.div(rows.square()?.sum_keepdim(1)?.sqrt()?.maximum(1e-12)?)?;
    units.matmul(&units.t()?)
}

#[wasm_bindgen]
impl Embedder {
    #[wasm_bindgen(getter)]
    pub fn device(&self) -> JsValue {
        describe(&self.1)
    }

    #[wasm_bindgen(getter)]
    pub fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    pub fn embed(&self, texts: JsValue) -> Promise {
        promise(|| {
            let (inner, texts) = (self.0.clone(), argument::<Vec<String>>("embed", "texts", &texts)?);
            Ok(async move {
                Ok(inner
                    .embed_async(&texts)
                    .await?
                    .iter()
                    .map(|it| Float32Array::from(&it[..]))
                    .collect::<Array>())
            })
        })
    }

    pub fn similarity(&self, texts: JsValue) -> Promise {
        promise(|| {
            let (inner, texts) = (self.0.clone(), argument::<Vec<String>>("similarity", "texts", &texts)?);
            Ok(async move {
                let cosines = cosines(inner.embed_async(&texts).await?, inner.dimensions())?;
                Ok(Float32Array::from(&cosines.to_vec_async().await?[..]))
            })
        })
    }
}
