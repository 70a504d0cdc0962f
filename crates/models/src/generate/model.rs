//! A network with its tokenizer and its chat template.

use std::sync::Arc;

use serde::Deserialize;
use warpweft_tensor::Device;

use super::Conversation;
use crate::{
    Error, Message, ModelFiles, Result, Tokenizer,
    checkpoint::Target,
    llama::{Header, Llama, Options},
    metadata::Metadata,
    text::Template,
    wait::{Wait, both_forms},
};

/// A language model on one device. Clones are cheap, and all of them and their conversations share one copy of the weights.
///
/// ```
/// use warpweft_models::{LanguageModel, ModelFiles, llama::Options};
/// use warpweft_tensor::Device;
///
/// // With the hub: `Hub::new().open("HuggingFaceTB/SmolLM2-135M-Instruct")?`.
/// let files = ModelFiles::folder("tests/fixtures/llama")?;
/// let model = LanguageModel::load(&files, &Device::best()?, &Options::new())?;
///
/// let mut chat = model.conversation()?.max_tokens(8);
/// for token in chat.say("Hello")? {
///     print!("{}", token?.text);
/// }
/// assert_eq!(chat.messages().len(), 2);
/// # Ok::<(), warpweft_models::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LanguageModel {
    network: Llama,
    text: Arc<Text>,
}

#[derive(Debug)]
struct Text {
    tokenizer: Tokenizer,
    template: Option<Template>,
    /// The tokens that end a reply.
    ends: Vec<u32>,
}

/// `tokenizer_config.json`.
#[derive(Deserialize)]
struct TokenizerSettings {
    chat_template: Option<Templates>,
    bos_token: Option<Special>,
    eos_token: Option<Special>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a template or a list of named ones")]
enum Templates {
    One(String),
    Named(Vec<NamedTemplate>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a token")]
enum Special {
    Plain(String),
    Described { content: String },
}

/// `generation_config.json`, or else `config.json`.
#[derive(Deserialize)]
struct Ending {
    eos_token_id: Option<Ids>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an id or a list of them")]
enum Ids {
    One(u32),
    Many(Vec<u32>),
}

impl Text {
    async fn read(wait: Wait, files: &ModelFiles) -> Result<Self> {
        let settings: TokenizerSettings = files.read_or_empty(wait, "tokenizer_config.json").await?.json()?;
        let source = match (files.read_optional(wait, "chat_template.jinja").await?, settings.chat_template) {
            (Some(file), _) => Some(String::from_utf8_lossy(&file.bytes).into()),
            (_, Some(Templates::One(source))) => Some(source),
            (_, Some(Templates::Named(all))) => {
                all.into_iter().find(|it| it.name == "default").map(|it| it.template)
            }
            (None, None) => None,
        };
        let [bos_token, eos_token] = [settings.bos_token, settings.eos_token].map(|token| match token {
            Some(Special::Plain(content) | Special::Described { content }) => content,
            None => String::new(),
        });
        let mut ids =
            files.read_or_empty(wait, "generation_config.json").await?.json::<Ending>()?.eos_token_id;
        if ids.is_none() {
            ids = files.config(wait).await?.json::<Ending>()?.eos_token_id;
        }
        let tokenizer = Tokenizer::read(wait, files).await?;
        let ends = match ids {
            Some(Ids::One(id)) => vec![id],
            Some(Ids::Many(ids)) => ids,
            None => tokenizer.id(&eos_token).into_iter().collect(),
        };
        Ok(Self { tokenizer, template: source.map(|source| Template { source, bos_token, eos_token }), ends })
    }

    fn from_gguf(metadata: &Metadata) -> Result<Self> {
        let tokenizer = Tokenizer::from_gguf(metadata)?;
        let [first, last] = [metadata.token("bos")?, metadata.token("eos")?];
        let [bos_token, eos_token] = [first, last].map(|token| token.unwrap_or_default().1.to_owned());
        let template = metadata.text("tokenizer.chat_template")?.map(|source| Template {
            source: source.into(),
            bos_token,
            eos_token,
        });
        // GGUF names one end of text, where a model may have several; so those of the usual chat formats count too.
        let usual = ["<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>"]
            .map(|token| tokenizer.id(token));
        let named =
            [last, metadata.token("eot")?, metadata.token("eom")?].map(|token| token.map(|(id, _)| id));
        Ok(Self { ends: named.into_iter().chain(usual).flatten().collect(), tokenizer, template })
    }
}

impl LanguageModel {
    both_forms! {
        /// Loads the model onto `device`: from transformers' files, or from a GGUF file with the tokenizer in it.
        /// [`Llama::shaders_async`] lists what to precompile.
        ///
        /// # Errors
        ///
        /// If the tokenizer cannot be had, is damaged or is not supported; and as [`Llama::load_async`].
        fn load / load_async(wait; files: &ModelFiles, device: &Device, options: &Options) -> Result<Self> {
            let header = Header::read(wait, files).await?;
            let text = match header.metadata() {
                Some(metadata) => wait.run(move || Text::from_gguf(&metadata)).await?,
                None => Text::read(wait, files).await?,
            };
            Ok(Self { network: header.load(files, &Target::new(device, wait), options).await?, text: Arc::new(text) })
        }
    }

    /// A new conversation, with a cache of its own.
    ///
    /// # Errors
    ///
    /// As [`Decoder::new`](crate::llama::Decoder::new).
    pub fn conversation(&self) -> Result<Conversation> {
        Conversation::new(self)
    }

    /// The network, on token ids.
    pub fn network(&self) -> &Llama {
        &self.network
    }

    /// The tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.text.tokenizer
    }

    /// Whether it can hold a conversation. One that cannot still [continues](Conversation::complete) a text.
    pub fn has_chat_template(&self) -> bool {
        self.text.template.is_some()
    }

    /// The text that asks the model for its reply to `messages`.
    ///
    /// # Errors
    ///
    /// [`Error::Template`] if the model has no chat template, or that is damaged or refuses the messages.
    pub fn prompt(&self, messages: &[Message]) -> Result<String> {
        let missing =
            || Error::Template("is missing, as it is from base models; they can only continue a text".into());
        self.text.template.as_ref().ok_or_else(missing)?.render(messages)
    }

    pub(super) fn ends_a_reply(&self, token: u32) -> bool {
        self.text.ends.contains(&token)
    }
}
