//! Language models and their conversations.

use std::{cell::RefCell, rc::Rc};

use js_sys::{Array, Function, Promise};
use warpweft_models::{
    Conversation as Inner, Finish, Message, Precision,
    llama::{self, Sampling},
};
use warpweft_runtime::js::{object, settled};
use warpweft_web::{
    argument::{Options, argument},
    failure::{Failure, Result, promise},
    opening::Opened,
};
use wasm_bindgen::prelude::*;

use crate::loading::{Loading, describe};

#[wasm_bindgen]
pub struct LanguageModel(warpweft_models::LanguageModel, Opened);

#[wasm_bindgen(js_name = loadLanguageModel)]
pub fn load_language_model(source: JsValue, options: JsValue) -> Promise {
    const OP: &str = "loadLanguageModel";
    let precisions = [
        ("f32", Precision::F32),
        ("f16", Precision::F16),
        ("q8_0", Precision::Q8_0),
        ("q4_0", Precision::Q4_0),
    ];
    promise(|| {
        let source = argument(OP, "source", &source)?;
        let (loading, precision) =
            Options::read(OP, &options, |it| Ok((Loading::read(it)?, it.choice("precision", &precisions)?)))?;
        let options = llama::Options::new().precision(precision.unwrap_or_default());
        Ok(async move {
            let load = async |files: &_, device: &_| {
                warpweft_models::LanguageModel::load_async(files, device, &options).await
            };
            loading.load(source, load).await.map(|(inner, opened)| LanguageModel(inner, opened))
        })
    })
}

fn message(value: &JsValue) -> Result<Message> {
    Options::read("conversation", value, |it| {
        Ok(Message::new(it.need::<String>("role")?, it.need::<String>("content")?))
    })
}

#[wasm_bindgen]
impl LanguageModel {
    #[wasm_bindgen(getter)]
    pub fn device(&self) -> JsValue {
        describe(&self.1)
    }

    #[wasm_bindgen(getter, js_name = hasChatTemplate)]
    pub fn has_chat_template(&self) -> bool {
        self.0.has_chat_template()
    }

    #[wasm_bindgen(getter, js_name = weightBytes)]
    pub fn weight_bytes(&self) -> f64 {
        self.0.network().bytes() as f64
    }

    pub fn conversation(&self, options: JsValue) -> Result<Conversation> {
        Options::read("conversation", &options, |it| {
            let draws = ["topK", "topP", "seed"].into_iter().any(|name| !it.raw(name).is_undefined());
            let usual = if draws { Sampling::new() } else { Sampling::greedy() };
            let mut sampling =
                it.apply(usual, "temperature", |usual, heat: f64| usual.temperature(heat as f32))?;
            sampling = it.apply(sampling, "topK", Sampling::top_k)?;
            sampling = it.apply(sampling, "topP", |sampling, p: f64| sampling.top_p(p as f32))?;
            let mut inner = self.0.conversation()?.sampling(it.apply(sampling, "seed", Sampling::seed)?);
            inner = it.apply(inner, "maxTokens", Inner::max_tokens)?;
            inner = it.get::<Vec<String>>("stop")?.into_iter().flatten().fold(inner, Inner::stop);
            *inner.messages_mut() =
                it.get::<Vec<JsValue>>("messages")?.iter().flatten().map(message).collect::<Result<_>>()?;
            Ok(Conversation(Rc::new(RefCell::new(Slot::Idle(Box::new(inner))))))
        })
    }
}

enum Slot {
    Idle(Box<Inner>),
    /// A reply has it, and these are the messages before that.
    Replying(Vec<Message>),
}

impl Slot {
    fn messages(&self) -> &[Message] {
        match self {
            Self::Idle(inner) => inner.messages(),
            Self::Replying(messages) => messages,
        }
    }
}

#[wasm_bindgen]
pub struct Conversation(Rc<RefCell<Slot>>);

fn busy() -> Failure {
    Failure::new("the conversation is in the middle of a reply; finish that, or break out of its loop")
}

/// Gives each token to `each`, and goes on if the promise from that comes to true.
async fn reply(inner: &mut Inner, text: String, is_chat: bool, each: &Function) -> Result<JsValue> {
    let mut reply = if is_chat { inner.say(text)? } else { inner.complete(&text)? };
    while let Some(token) = reply.next_async().await.transpose()? {
        let token = object([("id", token.id.into()), ("text", token.text.into())]);
        if settled(each.call1(&JsValue::NULL, &token)).await.map_err(Failure::from_js)?.is_falsy() {
            break;
        }
    }
    Ok(JsValue::from(match reply.finish() {
        Some(Finish::StopString) => "stop",
        Some(Finish::MaxTokens) => "maxTokens",
        Some(Finish::Context) => "context",
        _ => "end",
    }))
}

#[wasm_bindgen]
impl Conversation {
    #[wasm_bindgen(getter)]
    pub fn messages(&self) -> Array {
        let message = |it: &Message| {
            object([("role", it.role.as_str().into()), ("content", it.content.as_str().into())])
        };
        self.0.borrow().messages().iter().map(message).collect()
    }

    #[wasm_bindgen(js_name = _reply)]
    pub fn reply(&self, text: JsValue, is_chat: bool, each: Function) -> Promise {
        promise(|| {
            let (slot, text): (_, String) =
                (self.0.clone(), argument(if is_chat { "say" } else { "complete" }, "text", &text)?);
            let mut messages = slot.borrow().messages().to_vec();
            messages.extend(is_chat.then(|| Message::new("user", text.clone())));
            let mut inner = match slot.replace(Slot::Replying(messages)) {
                Slot::Idle(inner) => inner,
                replying => {
                    slot.replace(replying);
                    return Err(busy());
                }
            };
            Ok(async move {
                let outcome = reply(&mut inner, text, is_chat, &each).await;
                slot.replace(Slot::Idle(inner));
                outcome
            })
        })
    }
}
